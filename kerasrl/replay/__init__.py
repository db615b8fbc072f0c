"""Stored transitions, their priorities, and batches sampled from them."""
