"""What the machine and the services put in the way."""
