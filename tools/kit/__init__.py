"""What the tests and the tools share. Nothing here depends on pytest."""
