"""What is particular to matched sets, a random intercept and imputation."""

from __future__ import annotations

import pandas as pd

from logit_report.estimation.fitting import computing
from logit_report.inference.designs import imputed_values, matched_sets, random_intercept
from logit_report.inference.results.base import Base


class Designs(Base):
    @computing()
    def matched_sets(self) -> pd.DataFrame:
        """How many sets have each number of cases and controls.

        Example:
            >>> lr.fit("case ~ spontaneous", "examples/infert.csv", matched="set").matched_sets()
        """
        return matched_sets.matched_sets(self._model)

    @computing()
    def group_spread(self, level: float = 0.95) -> pd.DataFrame:
        """A random intercept's group_sd, icc and median_odds_ratio, with profile limits.

        `statistic` and `p_value` are those of the likelihood-ratio test against no spread.

        Args:
            level: The confidence level.

        Example:
            >>> lr.fit("present ~ week + (1 | child)", "examples/bacteria.csv").group_spread()
        """
        return random_intercept.group_spread(self._model, level).copy()

    @computing()
    def group_effects(self, level: float = 0.95) -> pd.DataFrame:
        """Each group's random intercept in log-odds: its conditional mode, with an interval.

        Args:
            level: The confidence level.

        Example:
            >>> lr.fit("present ~ week + (1 | child)", "examples/bacteria.csv").group_effects()
        """
        return random_intercept.group_effects(self._model, level)

    @computing()
    def complete_cases(self, level: float = 0.95) -> pd.DataFrame:
        """An imputed fit's `contrasts`, with their missing_information and the complete rows' own ratios.

        Args:
            level: The confidence level.

        Example:
            >>> lr.fit("diabetes ~ glu + bp", "examples/pima_gaps.csv", impute=5).complete_cases()
        """
        return imputed_values.complete_cases(self._model, level)
