"""The driver, the off-policy loop and the algorithms."""
