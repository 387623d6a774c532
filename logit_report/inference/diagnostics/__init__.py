"""These modules measure how well a model fits, and find where it is weak."""
