"""Two documents to a diff, less noise. Knows no network, database or Scrapy engine."""
