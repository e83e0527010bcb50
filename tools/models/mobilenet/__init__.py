"""The parts of tools/models/convert_mobilenet.py."""
