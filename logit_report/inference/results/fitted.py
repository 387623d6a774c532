"""Holds the public methods that give a fit's numbers. Each imports the module that does its work.

Every call returns a new frame, so a fit cannot be changed. In the examples, `fit` is
`lr.fit("low ~ age + lwt + race + smoke", "examples/birthwt.csv")`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from logit_report.data.new_data import Unseen
from logit_report.errors import LogitReportError, require_choice
from logit_report.estimation.solver.convergence import history_frame
from logit_report.inference.diagnostics.fit_statistics import fit_statistics
from logit_report.inference.estimates import contrasts, intervals
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.estimates.predictors import find_predictor, variables_of
from logit_report.inference.hypotheses import classical
from logit_report.inference.public import public
from logit_report.inference.results.arrays import Arrays, arrays_of
from logit_report.inference.results.judged import Judged, Threshold


class Results(Judged):
    """A report reads these too, so that it shows the numbers that users get."""

    # Coefficients and odds ratios

    @public()
    def coefficients(self, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """Each term's estimate, std_error, statistic, p_value, conf_low and conf_high, in log-odds.

        Args:
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> fit.coefficients(interval="profile")
        """
        return intervals.coefficients(self._model, level, interval)

    @public()
    def odds_ratios(self, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """Exponentiated coefficients, per `units=` where given. The intercept's row holds baseline odds.

        Args:
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> fit.odds_ratios(level=0.9)
        """
        from logit_report.inference.estimates import frames

        return frames.of_coefficients(self._model, level, interval)

    @public()
    def contrasts(self, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """The main table's odds ratios: by level, per unit, along curves and within strata.

        Args:
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> fit.contrasts()
        """
        from logit_report.inference.estimates import frames

        return frames.adjusted(self._model, level, interval)

    @public()
    def crude(self, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """The odds ratios of `contrasts`, from each variable alone or with those that it interacts with.

        The rows, the design and the method are those of the fit. The columns of `describe=` come last.

        Args:
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> fit.crude()
        """
        from logit_report.inference.estimates import frames

        return frames.crude(self._fitted, level, interval)

    @public()
    def overall(self, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """The odds ratios of `contrasts` without strata: each variable's interactions are left out in turn.

        Args:
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> lr.fit("low ~ race * smoke", "examples/birthwt.csv").overall()
        """
        from logit_report.inference.estimates import frames

        return frames.overall(self._fitted, level, interval)

    @public()
    def curve_tests(self, test: str = "auto") -> pd.DataFrame:
        """For each spline or polynomial, the tests that it is flat ("overall") and straight ("nonlinear").

        Args:
            test: "wald", "lr", or "auto": Wald's test, but the score test for several columns in clusters.

        Example:
            >>> lr.fit("low ~ rcs(lwt, 4)", "examples/birthwt.csv").curve_tests()
        """
        from logit_report.inference.estimates import frames

        return frames.curve_tests(self._fitted, test)

    @public()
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
            reference: A level or number for the denominator.
            at: A value for each variable that this one interacts with.
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> fit.odds_ratio("race", "black", "other")
        """
        from logit_report.inference.estimates import frames

        comparison = contrasts.chosen_comparison(
            variables_of(self._model), variable, value, reference, at or {}
        )
        return frames.of_comparisons(self._model, [[comparison]], level, interval)

    @public()
    def joint_effects(
        self, first: str, second: str, level: float = 0.95, interval: str = "wald"
    ) -> pd.DataFrame:
        """The odds ratios of two factors, alone and together, and their interaction on both scales.

        The measures are "first", "second", "both", "multiplicative", "reri" and "attributable_proportion".
        If a factor is clearly protective, the last two follow again as "reri_recoded" and so on, against
        the combination with the lowest odds.

        Args:
            first: A variable of the formula that has two levels.
            second: Another such variable. Their product is added to the model.
            level: The confidence level.
            interval: "wald", or "profile" for the odds ratios' profile-likelihood limits.

        Example:
            >>> lr.fit("low ~ smoke + ui + age", "examples/birthwt.csv").joint_effects("smoke", "ui")
        """
        from logit_report.inference.estimates.joint_effects import joint_effects, pair_named

        return joint_effects(self._fitted, pair_named(self._fitted, first, second), level, interval).frame()

    @public()
    def covariance(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients, labelled by their terms.

        Example:
            >>> fit.covariance()
        """
        from logit_report.inference.diagnostics import weak_spots

        labels = weak_spots.parameter_index(self._model)
        return pd.DataFrame(intervals.covariance(self._model), labels, labels)

    # Tests

    @public()
    def statistics(self) -> pd.Series[float]:
        """Log-likelihood, global tests, information criteria and pseudo-R². NaN where one has no meaning.

        A design adds its own: design_df, sets, groups, group_sd, icc, median_odds_ratio or imputations.

        Example:
            >>> fit.statistics()["aic"]
        """
        return fit_statistics(self._model).copy()

    @public()
    def term_tests(self, test: str = "auto") -> pd.DataFrame:
        """A joint test of each term, over all its columns and all outcomes.

        Args:
            test: "wald", "lr" or "score". By default it is Wald's, except that with cluster= a term of
                several coefficients gets the score test, which keeps its level and its power.

        Example:
            >>> fit.term_tests("lr")
        """
        return classical.term_tests(self._model, test)

    @public()
    def wald_test(self, hypothesis: str) -> pd.Series[float]:
        """The statistic, df and p_value of linear hypotheses about the coefficients.

        Args:
            hypothesis: Equations, separated by commas. `[k]age` is age in outcome k's equation.

        Example:
            >>> fit.wald_test("race[T.other] = race[T.white], age = 0")
        """
        return classical.linear_hypothesis(self._model, hypothesis).series()

    @public()
    def proportional_odds_test(self) -> pd.Series[float]:
        """The score test of an ordinal model against slopes that differ between its cut points.

        Example:
            >>> lr.fit("PID ~ age", "examples/anes96.csv", ordinal=True).proportional_odds_test()
        """
        return classical.proportional_odds_test(self._fitted).series()

    # Probabilities

    @public()
    def predict(
        self,
        data: Any = None,
        interval: bool = False,
        level: float = 0.95,
        unseen: Unseen = "error",
    ) -> pd.DataFrame:
        """One column of probabilities per outcome, on the input's index. Incomplete rows get NaN.

        Args:
            data: A path, a table, or one row as a dictionary. By default, the fitted table.
            interval: Give probability, conf_low and conf_high instead.
            level: The confidence level.
            unseen: For a level that the fit never saw: "error" refuses, and "missing" gives NaN.

        Example:
            >>> fit.predict({"age": 25, "lwt": 120, "race": "white", "smoke": "no"}, interval=True)
        """
        from logit_report.inference.prediction import probabilities

        require_choice("unseen", unseen, ("error", "missing"))
        return probabilities.predict(self._model, data, level if interval else None, unseen)

    @public()
    def marginal_effects(self, level: float = 0.95) -> pd.DataFrame:
        """Each variable's average effect on the probabilities, through every term that it appears in.

        Args:
            level: The confidence level.

        Example:
            >>> fit.marginal_effects()
        """
        from logit_report.inference.prediction import effects

        return effects.marginal_effects(self._fitted, variables_of(self._model), level)

    @public()
    def adjusted_risks(
        self, variable: str, values: Sequence[Any] | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """Mean probabilities with everyone set to each value, and differences and ratios to the first.

        Args:
            variable: A column in the formula.
            values: Levels or numbers. By default all its levels, or its quartiles.
            level: The confidence level.

        Example:
            >>> fit.adjusted_risks("smoke")
        """
        from logit_report.inference.prediction import effects

        predictor = find_predictor(variable, variables_of(self._model))
        if values is None:
            settings = [
                Setting(predictor, value) for value in contrasts.typical_values(self._model, predictor)
            ]
        elif np.ndim(values) == 1 and len(values):
            settings = [Setting.of(predictor, value) for value in values]
        else:
            raise LogitReportError(f"Give the values of {variable!r} as a list, with the reference first.")
        return effects.adjusted_risks(self._fitted, settings, level)

    @public()
    def performance(
        self,
        outcome: Any = None,
        level: float = 0.95,
        bootstrap: int = 0,
        seed: int = 0,
        threshold: Threshold = None,
    ) -> pd.Series[float]:
        """AUC with its interval, Brier score, calibration, and accuracy at a threshold, on the fitted rows.

        Args:
            outcome: Of more than two outcomes, the one to set against the rest. By default, the whole model.
            level: The confidence level.
            bootstrap: Resamples with which to correct the figures for optimism.
            seed: The seed of the bootstrap's random numbers.
            threshold: The probability from which the event is predicted, or "youden" for the cut-off with
                the greatest sensitivity plus specificity. By default 0.5, or the event's share if rare.

        Example:
            >>> fit.performance(bootstrap=50)
        """
        from logit_report.inference.performance import optimism

        found = self._summary(outcome, level, threshold)
        if bootstrap:
            codes = self._outcome_codes("performance", outcome)
            found |= optimism.corrected(self._fitted, codes, level, bootstrap, seed)
        return pd.Series(found, dtype=float)

    # A paper's numbers

    @public()
    def characteristics(self, by: str | None = None) -> pd.DataFrame:
        """The numbers of Table 1: a row for each variable or level, in everyone and in each group.

        Args:
            by: A variable of the model or of `subgroups=`; a measurement is cut into quartiles. By default
                the outcome.

        Example:
            >>> fit.characteristics(by="smoke")
        """
        from logit_report.inference.table1.descriptives import describe

        return describe(self._fitted, by).frame()

    @public()
    def exposure_models(self, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """The exposure's odds ratios from the crude model, which is 1, to the full one, on the same rows.

        `contrast` is "linear" (per unit), a quartile or level against the reference, "trend" or "nonlinear".

        Args:
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> lr.fit("low ~ lwt + age + smoke", "examples/birthwt.csv", exposure="lwt").exposure_models()
        """
        from logit_report.inference.exposure.models import exposure_frame

        return exposure_frame(self._fitted, level, interval)

    @public()
    def subgroups(self, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """The exposure's adjusted odds ratio in each subgroup, and the P value for interaction.

        A subgroup that is too small has NaN, and one that is separated has 0 or inf.

        Args:
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> fit = lr.fit("low ~ lwt + age", "examples/birthwt.csv", exposure="lwt", subgroups=["smoke"])
            >>> fit.subgroups()
        """
        from logit_report.inference.exposure.subgroups import subgroup_frame

        return subgroup_frame(self._fitted, level, interval)

    @public()
    def propensity(self, approach: str = "ate", level: float = 0.95) -> pd.DataFrame:
        """A two-level exposure's risk difference, risk ratio and odds ratio, by its propensity score.

        Limits and P values that would not keep their level are NaN, and a warning says why.

        Args:
            approach: Weighting for the effect in everyone ("ate"), in the exposed ("att") or where the two
                groups overlap ("overlap"); or 1:1 matching ("match").
            level: The confidence level.

        Example:
            >>> lr.fit("low ~ smoke + age + lwt", "examples/birthwt.csv", exposure="smoke").propensity("att")
        """
        from logit_report.inference.propensity.effects import effects_frame

        return effects_frame(self._fitted, approach, level)

    @public()
    def balance(self, approach: str = "ate") -> pd.DataFrame:
        """Each covariate's absolute standardised difference, before and after weighting or matching.

        Args:
            approach: As in `propensity`.

        Example:
            >>> lr.fit("low ~ smoke + age + lwt", "examples/birthwt.csv", exposure="smoke").balance("match")
        """
        from logit_report.inference.propensity.balance import balance_frame

        return balance_frame(self._fitted, approach)

    # What only some designs have

    @public()
    def matched_sets(self) -> pd.DataFrame:
        """How many sets have each number of cases and controls.

        Example:
            >>> lr.fit("case ~ spontaneous", "examples/infert.csv", matched="set").matched_sets()
        """
        from logit_report.inference.designs import matched_sets

        return matched_sets.matched_sets(self._fitted)

    @public()
    def group_spread(self, level: float = 0.95) -> pd.DataFrame:
        """A random intercept's group_sd, icc and median_odds_ratio, with profile limits.

        `statistic` and `p_value` are those of the likelihood-ratio test against no spread.

        Args:
            level: The confidence level.

        Example:
            >>> lr.fit("present ~ week + (1 | child)", "examples/bacteria.csv").group_spread()
        """
        from logit_report.inference.designs import random_intercept

        return random_intercept.group_spread(self._fitted, level).copy()

    @public()
    def group_effects(self, level: float = 0.95) -> pd.DataFrame:
        """Each group's random intercept in log-odds: its conditional mode, with an interval.

        Args:
            level: The confidence level.

        Example:
            >>> lr.fit("present ~ week + (1 | child)", "examples/bacteria.csv").group_effects()
        """
        from logit_report.inference.designs import random_intercept

        return random_intercept.group_effects(self._fitted, level)

    @public()
    def complete_cases(self, level: float = 0.95) -> pd.DataFrame:
        """An imputed fit's `contrasts`, with their missing_information and the complete rows' own ratios.

        Args:
            level: The confidence level.

        Example:
            >>> lr.fit("diabetes ~ glu + bp", "examples/pima_gaps.csv", impute=5).complete_cases()
        """
        from logit_report.inference.designs import imputed_values

        return imputed_values.complete_cases(self._fitted, level)

    # Diagnostics

    @public()
    def vif(self) -> pd.DataFrame:
        """Generalised variance inflation factors; `adjusted_gvif` is the inflation of a standard error.

        Example:
            >>> fit.vif()
        """
        from logit_report.inference.diagnostics import weak_spots

        return weak_spots.variance_inflation(self._fitted).copy()

    @public()
    def linearity(self) -> pd.DataFrame:
        """For each measurement that enters as a straight line, the score test against a cubic.

        Example:
            >>> fit.linearity()
        """
        from logit_report.inference.diagnostics import weak_spots

        return weak_spots.linearity(self._fitted).copy()

    @public()
    def influence(self) -> pd.DataFrame:
        """Leverage, Cook's distance and residuals, for one observation of each row, on the input's index.

        Example:
            >>> fit.influence().nlargest(3, "cooks_distance")
        """
        from logit_report.inference.diagnostics import weak_spots

        return weak_spots.influence(self._fitted)

    @public()
    def dfbetas(self) -> pd.DataFrame:
        """How far each coefficient falls, in standard errors, without one observation of each row.

        Example:
            >>> fit.dfbetas().abs().max()
        """
        from logit_report.inference.diagnostics import weak_spots

        return weak_spots.dfbetas(self._fitted)

    @public()
    def history(self) -> pd.DataFrame:
        """The mean loss and its gradient's norm at each step of the descent, starting point first.

        Example:
            >>> fit.history()
        """
        return history_frame(self._fitted.history, self._model.dataset.nobs)

    @public()
    def arrays(self) -> Arrays:
        """The rows that were fitted, in their order: `x, y, weight, offset, columns`.

        `x` is the design matrix, without any column that is not estimable, and `columns` names its columns.
        `y` numbers the outcomes as `outcomes` lists them. `weight` is a row's count times its sampling
        weight. With `trials=`, a row's non-events and events are a row each.

        Example:
            >>> rows = fit.arrays()
            >>> rows.x.T @ rows.y
        """
        return arrays_of(self._fitted)
