"""Searching for better instructions for a judge."""
