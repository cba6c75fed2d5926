"""How fast a host is asked, and whether at all."""
