"""Background models: a mixture of Gaussians for every pixel, and the batch fit that gives one a start."""

from stillwatch.models.mixture import Mixture

__all__ = ["Mixture"]
