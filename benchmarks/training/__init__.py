"""The speed and the memory of training. See docs/performance.md."""
