"""The numbers of a paper: who was studied, and one exposure across models and subgroups."""

from __future__ import annotations

import pandas as pd

from logit_report.estimation.fitting import computing
from logit_report.inference.exposure.models import exposure_frame
from logit_report.inference.exposure.subgroups import subgroup_frame
from logit_report.inference.results.base import Base
from logit_report.inference.table1.descriptives import describe


class Paper(Base):
    @computing()
    def characteristics(self, by: str | None = None) -> pd.DataFrame:
        """The numbers of Table 1: a row for each variable or level, in everyone and in each group.

        Args:
            by: A variable of the model or of `subgroups=`; a measurement is cut into quartiles. By default
                the outcome.

        Example:
            >>> fit.characteristics(by="smoke")
        """
        return describe(self._model, by).frame()

    @computing()
    def exposure_models(self, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """The exposure's odds ratios from the crude model, which is 1, to the full one, on the same rows.

        `contrast` is "linear" (per unit), a quartile or level against the reference, "trend" or "nonlinear".

        Args:
            level: The confidence level.
            interval: "wald", or "profile" for profile-likelihood limits with likelihood-ratio P values.

        Example:
            >>> lr.fit("low ~ lwt + age + smoke", "examples/birthwt.csv", exposure="lwt").exposure_models()
        """
        return exposure_frame(self._model, level, interval)

    @computing()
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
        return subgroup_frame(self._model, level, interval)

    @computing()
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

        return effects_frame(self._model, approach, level)

    @computing()
    def balance(self, approach: str = "ate") -> pd.DataFrame:
        """Each covariate's absolute standardised difference, before and after weighting or matching.

        Args:
            approach: As in `propensity`.

        Example:
            >>> lr.fit("low ~ smoke + age + lwt", "examples/birthwt.csv", exposure="smoke").balance("match")
        """
        from logit_report.inference.propensity.balance import balance_frame

        return balance_frame(self._model, approach)
