"""As whom a site is asked."""
