"""Two documents to their edits, line by line and word by word."""
