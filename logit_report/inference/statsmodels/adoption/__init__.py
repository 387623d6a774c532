"""Takes over a user's statsmodels fit: the same rows and model, fitted again and compared with it."""

from logit_report.inference.statsmodels.adoption.verdict import adopt

__all__ = ["adopt"]
