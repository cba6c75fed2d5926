"""One site's run: what to fetch, and what to say of each page. The Scrapy parts are adapters on it."""
