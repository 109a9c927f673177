"""What the sessions cost."""
