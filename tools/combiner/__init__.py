"""Fitting the combiner of the rule `learned`, and the projections of a model's patches."""
