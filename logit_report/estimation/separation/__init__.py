"""Separation: data for which the likelihood has no finite maximum."""
