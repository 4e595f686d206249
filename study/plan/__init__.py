"""The jobs that a spec asks for on its rows. Nothing here knows a store."""
