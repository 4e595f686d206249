"""The processes that jobs train in, and the launchers that start them."""
