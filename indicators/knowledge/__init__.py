"""What is forgotten between sessions."""
