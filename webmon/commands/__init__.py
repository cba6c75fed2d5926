from webmon.collector import collect_seldom

collect_seldom()  # Scrapy imports this package before it loads anything large
