"""Sync through a place that only keeps files."""
