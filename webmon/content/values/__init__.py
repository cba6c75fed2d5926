"""Values that are followed, such as prices."""
