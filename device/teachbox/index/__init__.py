"""A store's examples, encoded for the scan and kept up to date."""
