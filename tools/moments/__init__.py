"""Fits what a sound model needs to match moments: its projection, and its combiner."""
