"""What clinic keeps between runs. Every store is private to the user and has a format version."""
