"""Scrapy's settings. webmon's own, the WEBMON_* ones, are in config.py.

webmon's spiders bring these with them into any other project, below that project's own: see spiders/defaults.py.
"""

from webmon.runtime.version import __version__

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
REDIRECT_MAX_TIMES = 10
RETRY_EXCEPTIONS = ["scrapy.exceptions.DownloadFailedError"]  # a time-out has used up the page's time
RETRY_HTTP_CODES = [408, 500, 502, 503, 504, 522, 524]  # a 429 is the pace's business
RETRY_GIVE_UP_LOG_LEVEL = "DEBUG"

# Nothing listens, and no local file is opened.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_HANDLERS = {
    "http": "webmon.handlers.http.HttpHandler",
    "https": "webmon.handlers.http.HttpHandler",
    "ftp": "webmon.handlers.ftp.FtpHandler",
    "gopher": "webmon.handlers.gopher.GopherHandler",
    "file": None,
    "s3": None,
}

COMPRESSION_ENABLED = False  # the handler unpacks, and notices a stream that was cut off
METAREFRESH_ENABLED = False  # a page that refreshes is a page
REFERRER_POLICY = "no-referrer"

# Scrapy's robots and redirect middlewares serve any other request. Ours serve those of a run.
DOWNLOADER_MIDDLEWARES = {
    "webmon.middlewares.robots.RobotsMiddleware": 110,
    "webmon.middlewares.signing_in.SignInMiddleware": 120,
    "webmon.middlewares.technical.TechnicalMiddleware": 140,
    "webmon.middlewares.rendering.RenderingMiddleware": 150,
    "webmon.middlewares.conditional.ConditionalMiddleware": 200,
    "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": None,  # a run has its own credentials
    "scrapy.downloadermiddlewares.downloadtimeout.DownloadTimeoutMiddleware": None,  # the handlers keep the limit
    "webmon.middlewares.redirects.RedirectMiddleware": 610,
    "webmon.middlewares.cookies.CookieMiddleware": 700,
    "webmon.middlewares.credentials.CredentialsMiddleware": 710,
    "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": None,
    "webmon.middlewares.proxy.ProxyMiddleware": 750,
    "webmon.middlewares.pace.PaceMiddleware": 950,
}
SPIDER_MIDDLEWARES = {
    "webmon.middlewares.callback_output.CallbackOutputMiddleware": 1,
    "scrapy.spidermiddlewares.start.StartSpiderMiddleware": None,  # start requests are not queued apart
    "webmon.middlewares.delta.DeltaMiddleware": 100,
    "webmon.middlewares.hooks.HookMiddleware": 300,
    "scrapy.spidermiddlewares.referer.RefererMiddleware": None,
    "webmon.middlewares.referer.RefererMiddleware": 700,
    "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
    "webmon.middlewares.depth.DepthMiddleware": 900,
    "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware": None,  # a run copies no request's meta
}
# First, so that a pipeline at one of the usual places sees each page once, with its verdict.
ITEM_PIPELINES = {
    "webmon.pipelines.checksum.ChecksumPipeline": 10,
    "webmon.pipelines.detect.DetectPipeline": 20,
    "webmon.pipelines.results.ResultsPipeline": 30,
    "webmon.pipelines.record.RecordPipeline": 40,
}
EXTENSIONS = {
    "scrapy.extensions.feedexport.FeedExporter": None,
    "webmon.extensions.feeds.CheckedFeedExporter": 0,
    "webmon.extensions.runs.Runs": 10,
    "webmon.extensions.progress.Progress": 20,
    "webmon.extensions.summary.Summary": 30,
}

FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {
    "json": "webmon.extensions.exporters.JsonExporter",
    **dict.fromkeys(("jsonlines", "jsonl", "jl"), "webmon.extensions.exporters.JsonLinesExporter"),
    "csv": "webmon.extensions.exporters.SafeCsvExporter",
    "rupinfo": "webmon.extensions.exporters.RupinfoExporter",
}

# Standard output may be the feed. Also "stdout"; "news", to leave out runs with none; "failure"; and "none".
SUMMARY = "stderr"
LOG_LEVEL = "WARNING"
LOG_FORMATTER = "webmon.extensions.log_formatter.QuietLogFormatter"
LOG_VERSIONS: list[str] = []

# Speed: the run orders the pages itself, and each response gives one item.
CONCURRENT_ITEMS = 1
URLLENGTH_LIMIT = 0  # the frontier has the same limit
DOWNLOADER_STATS = False  # it writes every request out once more, to measure it
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"
SCHEDULER_MEMORY_QUEUE = "scrapy.squeues.FifoMemoryQueue"
WARN_ON_GENERATOR_RETURN_VALUE = False
