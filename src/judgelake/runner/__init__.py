"""The one path for a call, from an item to its judgment. docs/architecture.md tells it. Nothing here knows of Ray."""
