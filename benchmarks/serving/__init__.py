"""The speed and the size of an exported model. See docs/results/performance.md."""
