"""Rows in independent clusters: the cluster jackknife CR3, and the classical sandwich CR1."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from logit_report.blocks.reducers import Tally, coded
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.errors import LogitReportError
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.solver.descent import Point
from logit_report.estimation.variance.base import Estimator
from logit_report.estimation.variance.cluster_hessians import Clusters
from logit_report.estimation.variance.covariance import Variance
from logit_report.estimation.variance.freedom import OfMeans
from logit_report.estimation.variance.influence import Influence
from logit_report.estimation.variance.jackknife import jackknife, with_lone_clusters
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.notes import Note

T = TypeVar("T")


class ClusterSandwich(Estimator):
    """CR1, as Stata gives it. It is too small if the clusters are few or unequal, so it is no default."""

    sampling = "clusters"
    least_design_effect = 1.0  # Clusters that seem to add precision have been lucky.

    @staticmethod
    def applies(options: Options) -> bool:
        return bool(options.cov == "CR1")

    def of_total(self, source: Source[T], influence: Callable[[T], Influence]) -> Variance:
        cluster_of = self._cluster_of
        totals = source.sum(lambda block: _tally(cluster_of, influence(block))).totals()[1]
        self._require_several(count := len(totals))
        centred = totals - totals.mean(axis=0)
        return self._described(Variance(centred.T @ centred * count / (count - 1), count - 1), "CR1")

    def of_estimates(self, likelihood: Likelihood, point: Point) -> Variance:
        variance = super().of_estimates(likelihood, point)
        return with_lone_clusters(variance, likelihood, point, self._cluster_of)

    @property
    def _cluster_of(self) -> Callable[[Rows], Array]:
        return partial(_role, str(self.unit_role))

    def _require_several(self, count: int) -> None:
        if count < 2:
            name = self.dataset.options.roles[str(self.unit_role)]
            raise LogitReportError(
                f"cluster= needs at least two clusters, but {name!r} has one value. Leave it out."
            )

    def _described(self, variance: Variance, kind: str) -> Variance:
        count = round(variance.df) + 1
        note = Note(kind.lower(), variable=self.dataset.options.cluster, count=count, df=count - 1)
        figures = {"clusters": count, "design_df": count - 1}
        return replace(variance, kind=kind, figures=figures, notes=[note])


class ClusterJackknife(ClusterSandwich):
    """CR3: the spread of the estimates as each cluster is left out in turn."""

    prefers_score_tests = True
    allows_for_small_domains = True

    @staticmethod
    def applies(options: Options) -> bool:
        return bool(options.cluster) and options.cov in (None, "CR3") and not (options.strata or options.fpc)

    def of_total(self, source: Source[T], influence: Callable[[T], Influence]) -> Variance:
        """A large cluster pulls its domain's mean towards its own, and so hides that share of its total."""
        cluster_of = self._cluster_of
        tally, weights, spreads = source.sum(lambda block: _by_domain(cluster_of, influence(block)))
        sizes = weights.totals()[1]
        self._require_several(count := len(sizes))
        shares = sizes / np.maximum(sizes.sum(axis=0), 1e-300)
        is_lone = shares.max(axis=0) > 1 - 1e-9
        shares[:, is_lone] = 0
        moves = np.sum(tally.totals()[1].reshape(*shares.shape, -1) / (1 - shares[..., None]), axis=1)
        variance = Variance(
            moves.T @ moves * (count - 1) / count,
            count - 1,
            model_based=spreads.sum(axis=0),
            lone=spreads[is_lone].sum(axis=0) if is_lone.any() else None,
            freedom=OfMeans.from_shares(shares, spreads),
        )
        return self._described(variance, "CR3")

    def of_score(self, likelihood: Likelihood, point: Point) -> Variance:
        """A score test takes the plain spread of the clusters' scores, which Hotelling's F assumes.

        With the jackknife's larger spread, a test on a few dozen clusters would hardly ever reject.
        """
        return ClusterSandwich(self.dataset).of_score(likelihood, point)

    def of_estimates(self, likelihood: Likelihood, point: Point) -> Variance:
        clusters = Clusters.of(likelihood, point.beta, self._cluster_of)
        self._require_several(clusters.count)
        variance = self._described(jackknife(clusters, likelihood, point), "CR3")
        # Predictions get the fewest degrees of freedom of any slope, or of the mean linear predictor.
        assert point.curvature is not None
        contrasts = np.eye(likelihood.size)
        contrasts[:: likelihood.width] = point.curvature[:: likelihood.width]
        errors, df = variance.errors(contrasts)
        return replace(variance, df=float(np.min(df[np.isfinite(errors)], initial=variance.df)))


def _role(role: str, rows: Rows) -> Array:
    return rows.roles[role]


def _tally(cluster_of: Callable[[Rows], Array], influence: Influence) -> Tally:
    return influence.tally(cluster_of(influence.rows))


def _by_domain(cluster_of: Callable[[Rows], Array], influence: Influence) -> tuple[Tally, Tally, Array]:
    """Each cluster's total and weight in every domain, and each domain's sum of squares."""
    rows, count = influence.rows, influence.domain_count
    domains = np.zeros(len(rows), np.intp) if influence.domains is None else influence.domains.astype(np.intp)
    keys, codes = coded(cluster_of(rows))
    cells, size = codes * count + domains, len(keys) * count
    totals = influence.totals(cells, size)
    return (
        Tally(keys, totals.reshape(len(keys), count * totals.shape[1])),
        Tally(keys, np.bincount(cells, rows.weights, size).reshape(len(keys), count)),
        np.array([influence.squares(domains == domain) for domain in range(count)]),
    )
