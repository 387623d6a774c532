"""Gradient descent on an objective: where it starts, how it steps, and when it has converged."""
