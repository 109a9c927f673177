"""Prices, and where the money and the time went."""
