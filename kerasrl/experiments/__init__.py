"""Agents from configs and from checkpoints."""
