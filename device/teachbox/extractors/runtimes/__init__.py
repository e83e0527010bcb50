"""The inference libraries, and the model files that each reads."""
