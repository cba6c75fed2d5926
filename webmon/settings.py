"""Scrapy's settings. webmon's own, the WEBMON_* ones, are in config.py."""

from webmon import __version__

BOT_NAME = "webmon"
SPIDER_MODULES = ["webmon.spiders"]
COMMANDS_MODULE = "webmon.commands"

# A good guest.
USER_AGENT = f"Mozilla/5.0 (compatible; webmon/{__version__})"
ROBOTSTXT_OBEY = True
ROBOTSTXT_USER_AGENT = "webmon"
CONCURRENT_REQUESTS = 32
CONCURRENT_REQUESTS_PER_DOMAIN = 8
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}

# Limits.
DEPTH_LIMIT = 2
DOWNLOAD_MAXSIZE = 20 * 1024 * 1024
DOWNLOAD_TIMEOUT = 30
RETRY_EXCEPTIONS = ["scrapy.exceptions.DownloadFailedError"]  # a time-out has used up the page's time
RETRY_HTTP_CODES = [408, 500, 502, 503, 504, 522, 524]  # a 429 is the pace's business
RETRY_GIVE_UP_LOG_LEVEL = "DEBUG"

# Nothing listens, and no local file is opened.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_HANDLERS_BASE = {
    "http": "webmon.handlers.http.HttpHandler",
    "https": "webmon.handlers.http.HttpHandler",
    "ftp": "webmon.handlers.ftp.FtpHandler",
    "gopher": "webmon.handlers.gopher.GopherHandler",
    "data": "scrapy.core.downloader.handlers.datauri.DataURIDownloadHandler",  # the spider's own empty requests
}

# The run keeps its own depths, seen set, scope and cookies, and judges every status itself. Scrapy's
# lists are replaced, not amended, because it imports even the components that are switched off.
DOWNLOADER_MIDDLEWARES_BASE = {
    "webmon.middlewares.robots.RobotsMiddleware": 100,
    "webmon.middlewares.rendering.RenderingMiddleware": 150,
    "webmon.middlewares.conditional.ConditionalMiddleware": 200,
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
    "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 500,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": 550,
    "webmon.middlewares.redirects.RedirectMiddleware": 600,
    "webmon.middlewares.cookies.CookieMiddleware": 700,
    "webmon.middlewares.credentials.CredentialsMiddleware": 710,
    "webmon.middlewares.proxy.ProxyMiddleware": 750,
    "webmon.middlewares.pace.PaceMiddleware": 950,
}
SPIDER_MIDDLEWARES_BASE = {
    "webmon.middlewares.delta.DeltaMiddleware": 100,
    "webmon.middlewares.holding.HoldingMiddleware": 200,
    "webmon.middlewares.hooks.HookMiddleware": 300,
}
ITEM_PIPELINES_BASE = {
    "webmon.pipelines.checksum.ChecksumPipeline": 100,
    "webmon.pipelines.detect.DetectPipeline": 200,
    "webmon.pipelines.results.ResultsPipeline": 250,
    "webmon.pipelines.record.RecordPipeline": 300,
}
EXTENSIONS_BASE = {
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.logstats.LogStats": 0,
    "scrapy.extensions.memusage.MemoryUsage": 0,
    "scrapy.extensions.throttle.AutoThrottle": 0,
    "webmon.extensions.feeds.CheckedFeedExporter": 0,
    "webmon.extensions.lifecycle.Lifecycle": 10,
    "webmon.extensions.progress.Progress": 20,
    "webmon.extensions.summary.Summary": 30,
}

FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {"csv": "webmon.exporters.SafeCsvExporter", "rupinfo": "webmon.exporters.RupinfoExporter"}

# Standard output may be the feed. Also "stdout"; "news", to leave out runs with none; and "failure".
SUMMARY = "stderr"
LOG_LEVEL = "WARNING"
LOG_FORMATTER = "webmon.logs.QuietLogFormatter"
LOG_VERSIONS: list[str] = []

# Speed: the run orders the pages itself, and each response gives one item.
CONCURRENT_ITEMS = 1
DUPEFILTER_CLASS = "scrapy.dupefilters.BaseDupeFilter"
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"
SCHEDULER_MEMORY_QUEUE = "scrapy.squeues.FifoMemoryQueue"
WARN_ON_GENERATOR_RETURN_VALUE = False
