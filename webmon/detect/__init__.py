"""A page's verdict, and the pass over a whole site. Fetching and the store are passed in."""
