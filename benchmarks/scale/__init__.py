"""How time and memory grow with rows and members. See docs/results/performance.md."""
