"""Comparisons with statsmodels: the cross-check, and taking over a user's own fit."""
