"""On data from a known model, do 5% tests reject 5% of the time, and do 95% intervals miss as often?"""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from scipy.stats import binom

from logit_report.errors import LogitReportError
from logit_report.estimation.fitting import computing
from logit_report.validation.measures import MEASURES, Replicate
from logit_report.validation.scenarios import Scenario

USUAL_RANGE = (0.025, 0.075)  # Bradley's liberal criterion for a true level of 5%
MOST_IF_LIBERAL = 0.125
FALSE_ALARM = 1e-4  # the chance of failing, for a measure whose true rate is at an end of its range
LEAST_DEFINED = 0.8  # This share of samples must give a result, or a test that never gave one would pass.


@dataclass(frozen=True)
class Rate:
    scenario: Scenario
    measure: str
    errors: int
    defined: int  # the samples that gave a result
    replicates: int

    @property
    def observed(self) -> float:
        return self.errors / self.defined if self.defined else float("nan")

    @property
    def allowed(self) -> tuple[float, float]:
        """The range that the true rate must lie in."""
        low, high = USUAL_RANGE
        return (
            0.0 if self.measure in self.scenario.conservative else low,
            MOST_IF_LIBERAL if self.measure in self.scenario.liberal else high,
        )

    @property
    def passed(self) -> bool:
        """A rate fails if it is clearly outside its range, or if too few samples gave a result."""
        low, high = self.allowed
        chances = (
            binom.cdf(self.errors, self.defined, low),
            binom.sf(self.errors - 1, self.defined, high),
            binom.cdf(self.defined, self.replicates, LEAST_DEFINED),
        )
        return self.defined > 0 and min(chances) > FALSE_ALARM


def rates(scenario: Scenario, replicates: int, measures: Collection[str] = tuple(MEASURES)) -> list[Rate]:
    """The error rate of each measure that the scenario's fits provide. A refusal is an undefined result."""
    results: dict[str, list[bool]] = {}
    with computing():
        for seed in range(replicates):
            sample = Replicate(scenario, scenario.draw(seed))
            for name in filter(scenario.tries, measures):
                with suppress(LogitReportError):
                    if MEASURES[name].applies(sample.model):
                        defined = results.setdefault(name, [])
                        if (errs := MEASURES[name].errs(sample)) is not None:
                            defined.append(errs)
    if not results:  # every fit was refused
        return [Rate(scenario, name, 0, 0, replicates) for name in measures]
    return [Rate(scenario, name, sum(errs), len(errs), replicates) for name, errs in results.items()]
