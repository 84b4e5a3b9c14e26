"""The scikit-learn estimators."""

import json
import os
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.utils import _safe_indexing, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from kernfit import _table
from kernfit._command import run, scratch_file
from kernfit._messages import KernfitError, pass_on, warn
from kernfit._table import Columns, Floats

Seed = int | np.random.RandomState | None
Column = str | int  # a name, or a position from 0


@dataclass(repr=False, eq=False)
class _Estimator(BaseEstimator):
    """The parameters that both estimators have, and their calls of the command."""

    kernel: str | None = None
    _: KW_ONLY
    mean: str | None = None
    restarts: int | None = None
    categorical: Sequence[Column] | None = None
    group: Column | None = None
    flags: Sequence[str] = ()
    workers: int | None = None
    random_state: Seed = 0

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_") or hasattr(self, "estimators_")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file, which the command and the Go library read."""
        check_is_fitted(self)
        if hasattr(self, "estimators_"):
            raise ValueError("there is a model for each class: save each of estimators_, or pickle the whole")
        Path(path).write_bytes(self.model_)

    def _begin_fit(self, X: ArrayLike, y: ArrayLike) -> tuple[Columns, NDArray[Any]]:
        """Checks the data. An earlier model goes first, so that a failure cannot leave it with other columns."""
        for name in ("model_", "summary_", "findings_", "estimators_"):
            self.__dict__.pop(name, None)
        for name in ("flags", "categorical"):
            if isinstance(getattr(self, name), str):
                raise ValueError(f"{name} must be a list, not one string")
        target = validate_data(self, y=y)
        columns = self._columns(X, reset=True)
        check_consistent_length(columns[0], target)

        given = getattr(self, "feature_names_in_", [""] * len(columns))
        self._names = [str(name).strip() or f"x{j + 1}" for j, name in enumerate(given)]
        if len(set(self._names)) < len(self._names):
            raise ValueError("two columns of X have the same name")
        declared = [j for j, dtype in enumerate(getattr(X, "dtypes", [])) if str(dtype) == "category"]
        self._labels = sorted({self._name_of(column) for column in [*declared, *self._label_columns()]})
        return self._named(columns), target

    def _label_columns(self) -> list[Column]:
        categorical = [] if self.categorical is None else list(self.categorical)
        return categorical if self.group is None else [*categorical, self.group]

    def _name_of(self, column: Column) -> str:
        if isinstance(column, str) and column.strip() in self._names:
            return column.strip()
        if isinstance(column, Integral) and not isinstance(column, bool) and 0 <= int(column) < len(self._names):
            return self._names[int(column)]
        raise ValueError(f"{column!r} is neither the name nor the position of a column of X, which has {self._names}")

    def _columns(self, X: Any, *, reset: bool) -> list[NDArray[Any]]:
        """Splits X. The columns of a data frame keep their types, so that they may be labels or dates."""
        if hasattr(X, "columns") and hasattr(X, "dtypes") and 0 not in X.shape:
            validate_data(self, X, reset=reset, skip_check_array=True)
            return [np.asarray(_safe_indexing(X, j, axis=1)) for j in range(X.shape[1])]
        has_labels = self._label_columns() if reset else self._labels
        return list(validate_data(self, X, reset=reset, dtype=None if has_labels else np.float64).T)

    def _named(self, columns: Sequence[NDArray[Any]]) -> Columns:
        pairs = zip(self._names, columns, strict=True)
        return {name: column.astype(object) if name in self._labels else column for name, column in pairs}

    def _fit(self, inputs: Columns, target: Floats, flags: Sequence[str]) -> None:
        name = _unused("y", inputs)
        stated = _flags(
            kernel=self.kernel,
            mean=self.mean,
            restarts=self.restarts,
            categorical=",".join(map(_table.quote, self._labels)) or None,
            group=None if self.group is None else self._name_of(self.group),
            workers=self.workers,
            seed=_seed(self.random_state),
        )
        with scratch_file() as model:
            plumbing = [*_table.FORMAT, "--exact-levels", f"--target={name}", "--json", f"--output={model.path}"]
            table = _table.write({**inputs, name: target})
            result = run(["fit", "-", *plumbing, *stated, *flags, *self.flags], table, model.descriptors)
            self.summary_: dict[str, Any] = json.loads(result.output)
            self.findings_: list[dict[str, Any]] = self.summary_["findings"]
            self.model_: bytes = model.path.read_bytes()
        pass_on(result.messages)
        for finding in self.findings_:
            warn(f"{finding['code']}: {finding['message']}")

    def _mean(self, X: ArrayLike) -> Floats:
        return self._apply("predict", X, ["mean"], ["--mean-only"])[:, 0]

    def _apply(self, command: str, X: ArrayLike, results: Sequence[str], flags: Sequence[str] = ()) -> Floats:
        """Runs predict or sample at the rows of X, and returns those columns of its output."""
        check_is_fitted(self)
        columns = self._columns(X, reset=False)
        table = _table.write(self._named(columns))
        with scratch_file() as model:
            model.path.write_bytes(self.model_)
            result = run([command, str(model.path), "-", *_table.FORMAT, *flags], table, model.descriptors)
        values = _table.read(result.output, results)
        if len(values) < len(columns[0]):  # the command passes over empty rows at the end of a table
            raise KernfitError("the last row of X has only missing values")
        pass_on(result.messages)
        return values


@dataclass(repr=False, eq=False, kw_only=True)
class KernfitRegressor(RegressorMixin, _Estimator):
    """Gaussian-process regression on unscaled data. What is left as None or False is left to `kernfit fit`.

    Parameters
    ----------
    kernel : an expression such as "matern52" or "se(x1) + periodic(x2)". An array's columns are x1, x2, ...
    mean : the trend: "zero", "constant" or "linear".
    family : the observations: "gaussian", "student" or "count".
    log_target : model the target's logarithm. Predictions stay in the data's units.
    target_range : (low, high), which the target cannot leave. An end may be infinite.
    varying_noise : let the noise be a smooth function of the inputs.
    restarts : run exactly this many starts.
    categorical : the names or positions of columns that hold labels, besides those of text or categories.
    group : a column whose rows with one label share an offset.
    flags : further arguments of `kernfit fit`, such as ["--fix", "noise=0.1"].
    workers : the cores that a fit may use; all by default.
    random_state : the seed of the search.

    Attributes
    ----------
    summary_ : the fields of `kernfit fit --json`, such as "params" and "validation".
    findings_ : its findings, each of which was also a KernfitWarning.
    model_ : the bytes of the model file.
    """

    family: str | None = None
    log_target: bool = False
    target_range: tuple[float, float] | None = None
    varying_noise: bool = False

    def fit(self, X: ArrayLike, y: ArrayLike, noise_var: ArrayLike | None = None) -> Self:
        """Fits the model. noise_var is each row's noise variance, if that is known."""
        inputs, target = self._begin_fit(X, y)
        noise_name = None
        if noise_var is not None:
            variances = column_or_1d(noise_var, dtype=np.float64)
            check_consistent_length(target, variances)
            noise_name = _unused("noise_var", inputs)
            inputs = {**inputs, noise_name: variances}
        flags = _flags(
            family=self.family,
            transform="log" if self.log_target else None,
            range=None if self.target_range is None else ":".join(map(str, self.target_range)),
            varying_noise="true" if self.varying_noise else None,
            noise_var=noise_name,
        )
        self._fit(inputs, target.astype(np.float64), flags)
        return self

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False, *, with_noise: bool = False) -> Floats: ...
    @overload
    def predict(
        self, X: ArrayLike, return_std: Literal[True], *, with_noise: bool = False
    ) -> tuple[Floats, Floats]: ...
    def predict(
        self, X: ArrayLike, return_std: bool = False, *, with_noise: bool = False
    ) -> Floats | tuple[Floats, Floats]:
        """Returns the mean and, if asked, the standard deviation of the function or, with_noise, of an observation."""
        if not return_std:
            return self._mean(X)
        mean, sd = self._apply("predict", X, ["mean", "sd_obs" if with_noise else "sd"]).T
        return mean, sd

    def predict_interval(self, X: ArrayLike, level: float = 0.95) -> tuple[Floats, Floats]:
        """Returns the lower and upper ends of the interval that holds a new observation with that chance."""
        lower, upper = self._apply("predict", X, ["lower", "upper"], _flags(level=level)).T
        return lower, upper

    def sample_y(self, X: ArrayLike, n_samples: int = 1, random_state: Seed = 0) -> Floats:
        """Returns joint draws of the function: a row for each of X, and a column for each draw."""
        draws = [f"draw{k + 1}" for k in range(n_samples)]
        return self._apply("sample", X, draws, _flags(count=n_samples, seed=_seed(random_state)))


class KernfitClassifier(ClassifierMixin, _Estimator):
    """Gaussian-process classification on unscaled data.

    The parameters and attributes are those of KernfitRegressor that do not describe the target. With more than two
    classes, estimators_ holds a classifier of each class against the rest, and their chances are scaled to sum to 1.
    """

    classes_: NDArray[Any]
    estimators_: list[Self]

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fits the model."""
        inputs, labels = self._begin_fit(X, y)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        if len(self.classes_) == 1:
            raise ValueError(f"y has only one class, {self.classes_[0]}, and a classifier needs two")
        if len(self.classes_) == 2:
            self._fit(inputs, indices.astype(np.float64), _flags(family="binary"))
        else:
            self.estimators_ = [clone(self).fit(X, indices == k) for k in range(len(self.classes_))]
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Returns the chance of each of classes_, in a row for each of X."""
        if hasattr(self, "estimators_"):
            chances = np.column_stack([estimator.predict_proba(X)[:, 1] for estimator in self.estimators_])
            chances /= chances.sum(axis=1, keepdims=True)
            return chances
        second = self._mean(X)
        return np.column_stack([1 - second, second])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Returns the likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


def _flags(**values: object) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items() if value is not None]


def _seed(state: Seed) -> int:
    if isinstance(state, Integral):
        return int(state)
    return int(check_random_state(state).randint(np.iinfo(np.int32).max))


def _unused(name: str, taken: Collection[str]) -> str:
    """Returns a name that the command, which may ignore letter case, cannot take for another."""
    folded = {other.strip().lower() for other in taken}
    while name in folded:
        name += "_"
    return name
