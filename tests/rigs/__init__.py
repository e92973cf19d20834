"""Real brokers, subscribers and processes, for the tests and the benchmarks."""
