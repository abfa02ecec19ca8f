"""What only maintainers run: the recipe of the shipped weights, the papers and the benchmarks."""
