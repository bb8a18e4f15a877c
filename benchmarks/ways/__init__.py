"""What `benchmarks.features` times, and the three ways in which it drives them."""
