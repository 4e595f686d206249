"""What every other package builds on: errors, hashes, settings, metrics and the terminal."""
