"""Great Expectations checks on what SQL constraints miss."""
