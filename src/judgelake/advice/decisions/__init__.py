"""Frozen records, and the pure functions that decide on them. Nothing here reads a mart or makes a sentence."""
