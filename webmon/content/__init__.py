"""Bytes to a document of lines and links. Knows no network, database or Scrapy engine."""
