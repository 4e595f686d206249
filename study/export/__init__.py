"""From a system in the store to a model that can be served."""
