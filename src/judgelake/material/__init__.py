"""What is known of the things that get judged: images, worked solutions and the benchmarks' subsets."""
