"""Routing, unfamiliar posts, drift and mentions of identity, on default models."""
