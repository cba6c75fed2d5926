"""What Python programs and the commands call to run a crawl."""
