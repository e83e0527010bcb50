"""Finding faulty parts, from good ones alone."""
