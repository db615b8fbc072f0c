"""A trained agent on prices: backtests, their reports, and signals."""
