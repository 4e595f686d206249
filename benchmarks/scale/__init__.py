"""How time and memory grow with rows and members. See docs/performance.md."""
