"""From a stream of sound to windows, and from their answers to events."""
