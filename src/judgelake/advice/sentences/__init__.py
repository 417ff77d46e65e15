"""Decisions in words. Nothing here reads a mart."""
