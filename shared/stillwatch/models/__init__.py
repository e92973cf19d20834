"""Background models: a mixture of Gaussians for every pixel, and batch fitting by EM."""

from stillwatch.models.em import GaussianFit, Gaussians, fit_gaussians
from stillwatch.models.mixture import Mixture, PixelGaussians

__all__ = ["GaussianFit", "Gaussians", "Mixture", "PixelGaussians", "fit_gaussians"]
