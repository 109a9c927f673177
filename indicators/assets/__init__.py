"""What is installed or paid for but of little use."""
