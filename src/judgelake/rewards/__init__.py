"""What is particular to trainers: a loaded judge, its rewards, its recording and its server."""
