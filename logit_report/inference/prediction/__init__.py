"""Predicted probabilities, and what is derived from them."""
