"""What any program needs of its machine: files, folders, hashes, variables and ports."""
