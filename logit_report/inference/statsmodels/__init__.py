"""These modules cross-check a fit with statsmodels, and take over a user's own statsmodels fit."""
