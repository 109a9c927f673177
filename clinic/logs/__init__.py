"""Finding log files and turning their bytes into numbered rows."""
