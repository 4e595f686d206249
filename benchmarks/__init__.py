"""Each module that has a `main` is a benchmark. docs/performance.md says what it measures."""
