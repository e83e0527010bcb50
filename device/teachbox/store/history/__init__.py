"""What a store's watchers have seen and heard, in a database beside the catalogue."""
