"""The default rule, which is fitted to the examples."""
