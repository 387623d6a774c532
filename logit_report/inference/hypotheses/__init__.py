"""These modules test hypotheses about a model's coefficients, and compare models."""
