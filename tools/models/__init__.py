"""Making the files and numbers in models/ from their published originals."""
