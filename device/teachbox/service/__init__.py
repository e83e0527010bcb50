"""From a config to a running process."""
