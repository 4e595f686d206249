"""The speed and the memory of training. See docs/results/performance.md."""
