"""Tests of hypotheses about a model's coefficients, and between models."""
