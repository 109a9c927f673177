"""Before against after: whether sessions differ on the two sides of a moment."""
