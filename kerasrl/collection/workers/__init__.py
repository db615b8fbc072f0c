"""Stepping environments in other processes: local ones, or Ray actors."""
