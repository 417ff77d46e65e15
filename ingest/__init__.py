"""Outside files to lake rows, and back."""
