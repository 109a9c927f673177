"""What to do about the findings, given the user's settings."""
