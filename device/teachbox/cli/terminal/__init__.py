"""Keys, bars and progress in a terminal."""
