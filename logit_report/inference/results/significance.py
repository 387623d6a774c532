"""Tests, and figures for the model as a whole."""

from __future__ import annotations

import pandas as pd

from logit_report.estimation.fitting import computing
from logit_report.inference.diagnostics.fit_statistics import fit_statistics
from logit_report.inference.hypotheses import classical
from logit_report.inference.results.base import Base


class Significance(Base):
    @computing()
    def statistics(self) -> pd.Series[float]:
        """Log-likelihood, global tests, information criteria and pseudo-R². NaN where one has no meaning.

        A design adds its own: design_df, sets, groups, group_sd, icc, median_odds_ratio or imputations.

        Example:
            >>> fit.statistics()["aic"]
        """
        return fit_statistics(self._model).copy()

    @computing()
    def term_tests(self, test: str = "auto") -> pd.DataFrame:
        """A joint test of each term, over all its columns and all outcomes.

        Args:
            test: "wald", "lr" or "score". By default it is Wald's, except that with cluster= a term of
                several coefficients gets the score test, which keeps its level and its power.

        Example:
            >>> fit.term_tests("lr")
        """
        return classical.term_tests(self._model, test)

    @computing()
    def wald_test(self, hypothesis: str) -> pd.Series[float]:
        """The statistic, df and p_value of linear hypotheses about the coefficients.

        Args:
            hypothesis: Equations, separated by commas. `[k]age` is age in outcome k's equation.

        Example:
            >>> fit.wald_test("race[T.other] = race[T.white], age = 0")
        """
        return classical.linear_hypothesis(self._model, hypothesis).series()

    @computing()
    def proportional_odds_test(self) -> pd.Series[float]:
        """The score test of an ordinal model against slopes that differ between its cut points.

        Example:
            >>> lr.fit("PID ~ age", "examples/anes96.csv", ordinal=True).proportional_odds_test()
        """
        return classical.proportional_odds_test(self._model).series()
