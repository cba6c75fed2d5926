from webmon.runtime.collector import collect_seldom
from webmon.runtime.preload import load_aiohttp_aside

collect_seldom()  # Scrapy imports this package before it loads anything large
load_aiohttp_aside()
