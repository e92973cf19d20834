"""The kinds of model. Each has an update rule's parameters, an update function and a ranking of components."""

from collections.abc import Callable
from typing import NamedTuple

from stillwatch.models import single_gaussian, stauffer_grimson, zivkovic
from stillwatch.models.single_gaussian import SingleGaussian
from stillwatch.models.stauffer_grimson import BestMatch, PerChannel
from stillwatch.models.steps import Rank, by_weight
from stillwatch.models.zivkovic import Zivkovic
from stillwatch.simd.vectors import Flags

Rule = Zivkovic | BestMatch | PerChannel | SingleGaussian

MAX_COMPONENTS = 16


class Kind(NamedTuple):
    rule: type[Rule]
    update: Callable[..., Flags]
    rank: Rank
    components: range
    learn: Callable[..., None] | None = None
    """For a rate for each pixel and no mask, if `update` does not serve."""


# The names are written to saved models.
KINDS = {
    "Zivkovic": Kind(Zivkovic, zivkovic.update, by_weight, range(1, MAX_COMPONENTS + 1), zivkovic.learn),
    "BestMatch": Kind(
        BestMatch,
        stauffer_grimson.update_best_match,
        stauffer_grimson.by_weight_over_deviation,
        range(2, MAX_COMPONENTS + 1),
    ),
    "PerChannel": Kind(
        PerChannel,
        stauffer_grimson.update_per_channel,
        stauffer_grimson.by_weight_over_variance,
        range(2, MAX_COMPONENTS + 1),
    ),
    "SingleGaussian": Kind(SingleGaussian, single_gaussian.update, by_weight, range(1, 2)),
}


def kind_of(rule: Rule) -> str:
    return type(rule).__name__
