"""Takes over a user's statsmodels fit: the same rows and model, fitted again and compared with it."""
