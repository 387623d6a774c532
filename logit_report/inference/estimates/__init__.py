"""Odds ratios with their intervals, crude and adjusted."""
