"""The checks and the benchmark for a GPU host."""
