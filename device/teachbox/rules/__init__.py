"""Decision rules: from the distances that a scan finds to scores, and to unknown."""
