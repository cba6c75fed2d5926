"""All of webmon's SQL, and its migrations."""
