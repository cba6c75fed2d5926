"""Which sites are checked, and when."""
