"""The options of a fit and the choices of presentation.

Each is declared once, in `of_fit.py` or `of_presentation.py`, with its type, default and help. The typed
keyword, the text of `help()`, the command's flag and the study file's key all follow from that.
"""

from logit_report.options.checked import CHOICES, GROUPING_ROLES, ROLES, Criterion, Options
from logit_report.options.of_fit import MOST_COPIES

__all__ = ["CHOICES", "GROUPING_ROLES", "MOST_COPIES", "ROLES", "Criterion", "Options"]
