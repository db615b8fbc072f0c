"""Kaggle's Hungry Geese: snake for four players. The agent plays goose 0."""
