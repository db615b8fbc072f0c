"""Recorded episodes: the container, and the ways to fill it."""
