"""Sets aside the differences that mean nothing: by a rule, or because they differ on every request."""
