"""Coefficients and odds ratios."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from logit_report.errors import require_choice
from logit_report.estimation.fitting import computing
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import Model
from logit_report.inference.diagnostics import weak_spots
from logit_report.inference.estimates import contrasts, intervals
from logit_report.inference.estimates.main_table import Entry, Estimate, estimates_of
from logit_report.inference.estimates.predictors import displayed, variables_of
from logit_report.inference.estimates.univariable import of_described
from logit_report.inference.hypotheses.classical import joint_test
from logit_report.inference.hypotheses.curves import nonlinearity_test
from logit_report.inference.results.base import Base


class Coefficients(Base):
    @computing()
    def coefficients(self, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """Each term's estimate, std_error, statistic, p_value, conf_low and conf_high, in log-odds.

        Args:
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> fit.coefficients(interval="profile")
        """
        return intervals.coefficients(self._model, level, interval)

    @computing()
    def odds_ratios(self, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """Exponentiated coefficients, per `units=` where given. The intercept's row holds baseline odds.

        Args:
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> fit.odds_ratios(level=0.9)
        """
        model, estimates = self._model, self.coefficients(level, interval)
        units, pieces = model.options.units, model.design.coding.pieces
        scale = np.array(
            [np.prod([units.get(f.name, 1.0) for f, _ in pieces[p.column]]) for p in model.parameters]
        )
        frame = estimates.filter(["outcome", "term"]).join(contrasts.as_ratios(estimates, scale))
        return frame.loc[np.array([not parameter.is_cut for parameter in model.parameters])]

    @computing()
    def contrasts(self, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """The main table's odds ratios: by level, per unit, along curves and within strata.

        Args:
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> fit.contrasts()
        """
        found = (
            contrasts.standard_comparisons(self._model, predictor) for predictor in displayed(self._model)
        )
        return _stacked([_odds_ratios(self._model, some, level, interval) for some in found if some])

    @computing()
    def crude(self, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """The like of `contrasts`, from each variable alone or with those that it interacts with.

        The rows, the design and the method are those of the fit. The columns of `describe=` come last.

        Args:
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> fit.crude()
        """
        estimates = estimates_of(self._model, level, interval)
        described = [(entry, entry.adjusted) for own in of_described(estimates) for entry in own.entries]
        return _listed(self._model, [(e, estimates.crude(e)) for e in estimates.entries] + described)

    @computing()
    def overall(self, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """The like of `contrasts` without strata: each variable's interactions are left out in turn.

        Args:
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> lr.fit("low ~ race * smoke", "examples/birthwt.csv").overall()
        """
        estimates = estimates_of(self._model, level, interval)
        entries = filter(None, map(estimates.overall, estimates.entries))
        return _listed(self._model, [(entry, entry.adjusted) for entry in entries])

    @computing()
    def curve_tests(self, test: str = "auto") -> pd.DataFrame:
        """For each spline or polynomial, the `hypothesis` "overall" (it is flat) and "nonlinear" (straight).

        Args:
            test: "wald", "lr", or "auto": Wald's test, but the score test for several columns in clusters.

        Example:
            >>> lr.fit("low ~ rcs(lwt, 4)", "examples/birthwt.csv").curve_tests()
        """
        model, records = self._model, []
        require_choice("test", test, ("auto", "wald", "lr"))
        if test == "lr":
            model.require(Need.LR_TESTS)
        for predictor in displayed(model):
            if (bends := nonlinearity_test(model, predictor, test)).df:
                tests = {"overall": joint_test(model, predictor.terms, test), "nonlinear": bends}
                records += [(predictor.name, key, t.df, t.statistic, t.p_value) for key, t in tests.items()]
        return pd.DataFrame(records, columns=["term", "hypothesis", "df", "statistic", "p_value"])

    @computing()
    def odds_ratio(
        self,
        variable: str,
        value: Any,
        reference: Any,
        at: Mapping[str, Any] | None = None,
        level: float = 0.95,
        interval: str = "wald",
    ) -> pd.DataFrame:
        """The odds at one value of a variable over those at another.

        Args:
            variable: A column in the formula.
            value: A level or number for the numerator.
            reference: One for the denominator.
            at: A value for each variable that this one interacts with.
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> fit.odds_ratio("race", "black", "other")
        """
        comparison = contrasts.chosen_comparison(
            variables_of(self._model), variable, value, reference, at or {}
        )
        return _odds_ratios(self._model, [comparison], level, interval)

    @computing()
    def covariance(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients, labelled by their terms.

        Example:
            >>> fit.covariance()
        """
        labels = weak_spots.parameter_index(self._model)
        return pd.DataFrame(intervals.covariance(self._model), labels, labels)


def _odds_ratios(
    model: Model, comparisons: Sequence[contrasts.Contrast], level: float, interval: str
) -> pd.DataFrame:
    estimates = contrasts.estimate_comparisons(model, comparisons, level, interval)
    return contrasts.odds_ratio_frame(model, comparisons, estimates)


def _listed(model: Model, found: Sequence[tuple[Entry, Sequence[Sequence[Estimate]]]]) -> pd.DataFrame:
    frames = []
    for entry, by_equation in found:
        if figures := [(e.value, e.low, e.high, e.p_value) for some in by_equation for e in some]:
            logs = pd.DataFrame(figures, columns=["estimate", "conf_low", "conf_high", "p_value"])
            frames.append(contrasts.odds_ratio_frame(model, entry.comparisons, logs))
    return _stacked(frames)


def _stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
