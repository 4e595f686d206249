"""The default recipe. Nothing here reads or writes anything."""
