"""Which pages come next."""
