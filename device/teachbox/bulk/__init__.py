"""Jobs on a whole store, or on many files."""
