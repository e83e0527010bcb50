"""Sync between two paired devices."""
