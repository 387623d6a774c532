"""How the variance of an estimate follows from the way that the rows were sampled.

The options of a fit name one estimator, which serves its coefficients, its refits and every other
statistic of its rows. To add an estimator, subclass `Estimator` and put the class in `ESTIMATORS`.
"""

from logit_report.data.dataset import Dataset
from logit_report.estimation.variance.base import Estimator
from logit_report.estimation.variance.clustered import ClusterJackknife, ClusterSandwich
from logit_report.estimation.variance.covariance import COLLAPSED, LONE, Variance
from logit_report.estimation.variance.grouped import WithinGroups
from logit_report.estimation.variance.independent import ModelBased, Robust
from logit_report.estimation.variance.influence import Influence
from logit_report.estimation.variance.replicates import Replicated
from logit_report.estimation.variance.survey import Linearised

__all__ = [
    "COLLAPSED",
    "ESTIMATORS",
    "LONE",
    "Estimator",
    "Influence",
    "Linearised",
    "Variance",
    "estimator_for",
]

ESTIMATORS: list[type[Estimator]] = [
    Replicated,
    WithinGroups,
    ClusterSandwich,
    ClusterJackknife,
    Linearised,
    Robust,
    ModelBased,
]


def estimator_for(dataset: Dataset) -> Estimator:
    """The first estimator that applies. Only the options decide, so a refit to fewer rows keeps it."""
    return next(estimator for estimator in ESTIMATORS if estimator.applies(dataset.options))(dataset)
