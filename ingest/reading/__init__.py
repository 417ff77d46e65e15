"""The shared reader behind every format."""
