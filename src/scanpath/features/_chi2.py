"""Explicit feature maps of the χ² kernel."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted, validate_data

from .. import _ext
from .._checks import check_array, check_choice, check_int
from .._errors import InputError
from .._execution import Execution
from .._types import Singles

_LARGEST = np.float32(1e30)
_SAMPLE_SIZE = 100_000


class Chi2Map(TransformerMixin, BaseEstimator):
    """Map non-negative features so that dot products approximate `Σ 2xy / (x + y)`.

    A linear model on the result acts as one with the additive χ² kernel.

    Parameters
    ----------
    n_terms : int
        Outputs per input feature.
    method : {"rational", "chebyshev"}
        Two series by Li, Lebanon and Sminchisescu. The rational one is fitted to the range of the
        data and is far more accurate; Chebyshev's is the one that Mathe & Sminchisescu cite.
    n_jobs : int, optional
        Threads; by default every usable core.

    Attributes
    ----------
    knots_ : (n_terms,) float32 array, or None for Chebyshev
        The values at which the rational series is exact: the geometric progression that leaves
        the least error on the data.

    References
    ----------
    Li, Lebanon & Sminchisescu (2012). Chebyshev approximations to the histogram χ² kernel. CVPR.

    Examples
    --------
    >>> X = np.array([[0.2, 0.8], [0.5, 0.5]])
    >>> mapped = Chi2Map(n_terms=3).fit_transform(X)
    >>> round(float(mapped[0] @ mapped[1]), 3)  # exactly 0.2 / 0.7 + 0.8 / 1.3
    0.901
    """

    knots_: Any

    def __init__(
        self, n_terms: int = 3, *, method: str = "rational", n_jobs: int | None = None
    ) -> None:
        self.n_terms = n_terms
        self.method = method
        self.n_jobs = n_jobs

    @classmethod
    def from_knots(cls, knots: ArrayLike, n_features: int) -> Self:
        """A rational map that is ready to transform.

        Parameters
        ----------
        knots : (n_terms,) array
            Positive values, such as another map's `knots_`.
        n_features : int
            The columns of the data that it will transform.

        Returns
        -------
        Chi2Map
            It needs no `fit`.
        """
        feature_map = cls(np.size(knots))
        feature_map.knots_ = knots
        feature_map.knots_ = feature_map.checked_knots()
        feature_map.n_terms_, feature_map.n_features_in_ = feature_map.n_terms, n_features
        return feature_map

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Place the knots to suit the range of the data.

        Parameters
        ----------
        X : (n_samples, n_features) array
            Histograms, or other numbers that are not negative.
        y : None
            Ignored. It is there for scikit-learn.

        Returns
        -------
        Chi2Map
            This map, fitted.
        """
        self._learn(self._check(X, reset=True))
        return self

    def transform(self, X: ArrayLike) -> Singles:
        """Map each feature to `n_terms` new ones.

        Parameters
        ----------
        X : (n_samples, n_features) array
            Histograms, or other numbers that are not negative.

        Returns
        -------
        (n_samples, n_terms * n_features) float32 array
            Every feature's first term, then every feature's second, and so on.
        """
        check_is_fitted(self)
        return self._map(self._check(X, reset=False))

    def fit_transform(self, X: ArrayLike, y: object = None) -> Singles:
        """`fit`, then `transform`, checking `X` once.

        Parameters
        ----------
        X : (n_samples, n_features) array
            Histograms, or other numbers that are not negative.
        y : None
            Ignored. It is there for scikit-learn.

        Returns
        -------
        (n_samples, n_terms * n_features) float32 array
            As from `transform`.
        """
        checked = self._check(X, reset=True)
        self._learn(checked)
        return self._map(checked)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """Name the columns that `transform` returns.

        Parameters
        ----------
        input_features : list of str, optional
            The names of the input's columns. By default those seen in `fit`, or "x0", "x1"...

        Returns
        -------
        (n_terms * n_features,) array of str
            Each input's name with the number of the term, as in "x0_term1".
        """
        check_is_fitted(self)
        names = _check_feature_names_in(self, input_features)
        terms = range(self.n_terms_)
        return np.array([f"{name}_term{term}" for term in terms for name in names], object)

    def checked_knots(self) -> Singles:
        """Check `knots_`, which may have been set by hand.

        Returns
        -------
        (n_terms,) float32 array
            The knots.
        """
        knots = check_array("knots_", self.knots_, ("n_terms",), np.float32)
        if not 0 < len(knots) <= _ext.chi2.MAX_TERMS or knots.min() <= 0:
            raise InputError(f"knots_ must be 1 to {_ext.chi2.MAX_TERMS} positive numbers.")
        return knots

    def _check(self, X: ArrayLike, *, reset: bool) -> Singles:
        with np.errstate(over="ignore"):
            values = validate_data(
                self, X, reset=reset, dtype=np.float32, order="C", ensure_all_finite=False
            )
        # As unsigned integers, negative numbers and NaN sort above every usable value.
        if values.view(np.uint32).max() > _LARGEST.view(np.uint32):
            bad = np.argwhere(~((values >= 0) & (values <= _LARGEST)))
            if len(bad):
                value = values[tuple(bad[0])]
                fault = "Negative values" if value < 0 else "NaN, inf or values above 1e30"
                raise InputError(
                    f"{fault} in data passed to Chi2Map: X must hold histograms or other "
                    f"non-negative numbers; got {value} at {bad[0].tolist()}."
                )
        return values

    def _learn(self, X: Singles) -> None:
        self.n_terms_ = check_int("n_terms", self.n_terms, high=_ext.chi2.MAX_TERMS)
        rational = check_choice("method", self.method, ("rational", "chebyshev")) == "rational"
        self.knots_ = _place_knots(X, self.n_terms_) if rational else None

    def _map(self, X: Singles) -> Singles:
        knots = None if self.knots_ is None else self.checked_knots()
        n_terms = self.n_terms_ if knots is None else len(knots)
        out = np.empty((len(X), n_terms, X.shape[1]), np.float32)
        _ext.chi2.transform(X, knots, out, Execution(self.n_jobs).threads(X.size / 50_000))
        return out.reshape(len(X), -1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _place_knots(X: Singles, n_terms: int) -> Singles:
    """Search geometric progressions for the least error in `k(x, x)`, which is `x Π r(x)²`."""
    rows = X[:: -(-X.size // _SAMPLE_SIZE)]
    if not rows.any():
        rows = X
    values = rows[rows > 0].astype(np.float64)
    if not values.size:
        values = np.ones(1)
    # A value's error is in proportion to it, so the smallest ones need no knot.
    logs = np.log(values.clip(max(values.max() * 1e-9, 1e-30)))
    mass, edges = np.histogram(logs, 64, weights=values)
    centers = (edges[1:] + edges[:-1]) / 2
    mass /= mass.sum()
    mean = mass @ centers
    deviation = np.sqrt(mass @ (centers - mean) ** 2) + 0.05

    shifts, spans = np.meshgrid(np.linspace(-1, 0.5, 7), np.linspace(0.25, 3.5, 14))
    spread = np.linspace(-1, 1, n_terms) if n_terms > 1 else np.zeros(1)
    candidates = mean + deviation * (shifts.reshape(-1, 1) + spans.reshape(-1, 1) * spread)
    # r(x) = (x - k) / (x + k) is the tanh of half the log ratio.
    errors = (np.tanh((centers - candidates[:, :, None]) / 2) ** 2).prod(axis=1) @ mass
    return np.exp(candidates[errors.argmin()].clip(-80, 80)).astype(np.float32)
