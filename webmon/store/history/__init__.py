"""What past runs stored, and the queries on it."""
