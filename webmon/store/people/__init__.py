"""Who is told, and what waits to be sent."""
