"""Decides what a column's cells mean, and asks where they leave that open."""
