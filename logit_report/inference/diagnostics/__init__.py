"""How well a model fits, and where it is weak."""
