"""What one run writes."""
