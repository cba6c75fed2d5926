"""What any layer may need of the process: workers, packing, patterns, TLS and the collector."""
