"""The entry points: one short module for each stage or command."""

import study  # noqa: F401  (it forwards this package's released names too)
