"""How well the default recipe and the weekly loop do, beside their peers. See docs/README.md."""
