"""Self-verification: the real pipeline, run on the synthetic corpus and held against its truth."""
