"""What to fetch next, how fast, and as whom."""
