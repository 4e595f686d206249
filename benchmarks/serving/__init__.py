"""The speed and the size of an exported model. See docs/performance.md."""
