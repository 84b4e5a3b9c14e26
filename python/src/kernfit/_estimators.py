"""The scikit-learn estimators."""

import csv
import io
import json
import os
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from kernfit import _columns, _files, _server, _table
from kernfit._command import run, scratch_file
from kernfit._messages import KernfitError, pass_on, warn
from kernfit._table import Columns, Floats, unused

Seed = int | np.random.RandomState | None
Column = str | int  # a name, or a position from 0

# The loaded models are kept here, by their estimators' ids, so that an estimator is plain data to pickle or copy.
_loaded: dict[int, tuple[_server.Model, weakref.ref[BaseEstimator]]] = {}


@dataclass(repr=False, eq=False)
class _Estimator(BaseEstimator):
    """The parameters that both estimators have, and their calls of the command."""

    kernel: str | None = None
    _: KW_ONLY
    mean: str | None = None
    restarts: int | None = None
    categorical: Sequence[Column] | None = None
    group: Column | Sequence[Column] | None = None
    time: Column | None = None
    flags: Sequence[str] = ()
    workers: int | None = None
    random_state: Seed = 0

    _literal = frozenset[str]()  # the columns of labels that the command would otherwise merge

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file, which the command and the Go library read. A failure leaves any earlier file."""
        self._check_fitted()
        _files.replace(Path(path), self.model_)

    def effect(self, column: Column, at: ArrayLike | None = None, level: float = 0.95) -> dict[str, NDArray[Any]]:
        """Returns the columns of `kernfit effect` for one of X, whose values are under "value".

        "mean" is the expected target with that column set to a value, averaged over the training rows, and "change" is
        its difference from the first. By default the values are the column's levels, or a grid over its range.
        """
        self._check_fitted()
        name = self._name_of(column)
        values = _columns.in_days(np.atleast_1d([] if at is None else at))
        if name in self._labels:
            values = _columns.as_labels(values, literal=name in self._literal)
        stated = [cell for (cell,) in _read(_table.write({name: values}))[1:]]
        result = run(["effect", *_flags(at=stated, level=level), "--", "-", name], self.model_.decode())
        pass_on(result.messages)
        header, *rows = _read(result.output)
        table = dict(zip(["value", *header[1:]], np.array(rows).T, strict=True))
        is_text = name in self._labels or not all(map(_columns.spells_number, table["value"]))
        texts = {"target", "value"} if is_text else {"target"}
        return {key: cells if key in texts else cells.astype(np.float64) for key, cells in table.items()}

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():  # which is far quicker to ask
            check_is_fitted(self)

    def _begin_fit(self, X: ArrayLike, y: ArrayLike, *, multi_output: bool = False) -> tuple[Columns, NDArray[Any]]:
        """Checks the data. An earlier model goes first, so that a failure cannot leave it with other columns."""
        for name in ("model_", "summary_", "findings_"):
            self.__dict__.pop(name, None)
        _loaded.pop(id(self), None)
        for name in ("flags", "categorical"):
            if isinstance(getattr(self, name), str):
                raise ValueError(f"{name} must be a list, not one string")
        target = validate_data(self, y=y, multi_output=multi_output)
        columns = self._split(X, reset=True)
        check_consistent_length(columns[0], target)

        given = getattr(self, "feature_names_in_", [""] * len(columns))
        self._names = [str(name).strip() or f"x{j + 1}" for j, name in enumerate(given)]
        if len(set(self._names)) < len(self._names):
            raise ValueError("two columns of X have the same name")
        dtypes = getattr(X, "dtypes", [])
        declared = [j for j, dtype in enumerate(dtypes) if _columns.holds_labels(dtype, columns[j])]
        self._labels = sorted({self._name_of(column) for column in [*declared, *self._label_columns()]})
        named = dict(zip(self._names, columns, strict=True))
        self._literal = frozenset(name for name in self._labels if _columns.would_merge(named[name]))
        return self._named(columns), target

    def _label_columns(self) -> list[Column]:
        return [*_listed(self.categorical), *_listed(self.group)]

    def _name_of(self, column: Column) -> str:
        if isinstance(column, str) and column.strip() in self._names:
            return column.strip()
        if isinstance(column, Integral) and not isinstance(column, bool) and 0 <= int(column) < len(self._names):
            return self._names[int(column)]
        raise ValueError(f"{column!r} is neither the name nor the position of a column of X, which has {self._names}")

    def _split(self, X: Any, *, reset: bool) -> list[NDArray[Any]]:
        """Splits X. The columns of a data frame keep their types, so that they may be labels or dates."""
        if not reset and (numbers := self._plain_numbers(X)) is not None:
            return list(numbers.T)
        if _columns.is_frame(X) and 0 not in X.shape:
            validate_data(self, X, reset=reset, skip_check_array=True)
            return _columns.of_frame(X)
        has_labels = self._label_columns() if reset else self._labels
        if isinstance(X, np.ndarray) and X.dtype.kind == "m":
            X = _columns.in_days(X)
        dtype = None if has_labels else np.float64
        return list(validate_data(self, X, reset=reset, dtype=dtype, ensure_all_finite="allow-nan").T)

    def _plain_numbers(self, X: object) -> NDArray[Any] | None:
        """Returns X if it would plainly pass scikit-learn's checks, which for one row cost more than predicting."""
        if type(X) not in (np.ndarray, list) or hasattr(self, "feature_names_in_"):
            return None
        numbers = np.asarray(X)
        fits = numbers.dtype.kind in "iuf" and numbers.shape[1:] == (len(self._names),) and len(numbers) > 0
        return numbers if fits and not np.isinf(numbers).any() else None

    def _named(self, columns: Sequence[NDArray[Any]]) -> Columns:
        named = dict(zip(self._names, columns, strict=True))
        for name in self._labels:
            named[name] = _columns.as_labels(named[name], literal=name in self._literal)
        return named

    def _fit(self, columns: Columns, targets: Columns, flags: Sequence[str]) -> None:
        """Runs `kernfit fit`. The columns are the inputs, and any others that the flags name."""
        stated = _flags(
            target=list(targets),
            kernel=self.kernel,
            mean=self.mean,
            restarts=self.restarts,
            categorical=",".join(map(_table.quote, self._labels)) or None,
            group=[self._name_of(column) for column in _listed(self.group)],
            time=None if self.time is None else self._name_of(self.time),
            workers=self.workers,
            seed=_seed(self.random_state),
        )
        with scratch_file() as model:
            plumbing = [*_table.FORMAT, "--exact-levels", "--json", f"--output={model.path}"]
            table = _table.write({**columns, **targets})
            result = run(["fit", "-", *plumbing, *stated, *flags, *self.flags], table, model.descriptors)
            self.summary_: dict[str, Any] = json.loads(result.output)
            self.model_: bytes = model.path.read_bytes()
        several = self.summary_.get("targets", [])
        own = [finding | {"target": fit["target"]} for fit in several for finding in fit["findings"]]
        self.findings_: list[dict[str, Any]] = self.summary_.get("findings", own)
        pass_on(result.messages)
        for finding in self.findings_:
            warn(f"{finding['code']}: {finding['message']}" + (f" (target {finding['target']})" if several else ""))

    def _served(self) -> _server.Model:
        key = id(self)
        model, _ = _loaded.get(key, (None, None))
        if model is None or model.file is not self.model_:
            model = _server.Model(self.model_)
            _loaded[key] = model, weakref.ref(self, lambda _: _loaded.pop(key, None))
        return model

    def _compute(self, output: str, X: ArrayLike, **options: float) -> Floats:
        """Returns an output of the command's server at the rows of X, indexed by list, row and, if several, target."""
        self._check_fitted()
        values = self._served().compute(output, self._named(self._split(X, reset=False)), **options)
        return values[..., 0] if values.shape[-1] == 1 else values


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
    exposure : a column of X to which the mean of a count is proportional.
    trials : a column of X that holds the number of which the target are successes.
    restarts : run exactly this many starts.
    categorical : the names or positions of columns that hold labels, besides those of text or categories.
    group : a column whose rows with one label share an offset, or a list of such columns.
    time : the column that is time, whatever its name.
    flags : further arguments of `kernfit fit`, such as ["--fix", "noise=0.1"].
    workers : the cores that a fit may use; all by default.
    random_state : the seed of the search.

    Attributes
    ----------
    summary_ : the fields of `kernfit fit --json`, such as "params" and "validation". Several targets each have theirs
        in the list "targets".
    findings_ : its findings, each of which was also a KernfitWarning.
    model_ : the bytes of the model file.
    """

    family: str | None = None
    log_target: bool = False
    target_range: tuple[float, float] | None = None
    varying_noise: bool = False
    exposure: Column | None = None
    trials: Column | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(
        self, X: ArrayLike, y: ArrayLike, noise_var: ArrayLike | None = None, censored: ArrayLike | None = None
    ) -> Self:
        """Fits a model to y, or one to each of its columns. noise_var is each row's noise variance, if known.

        censored has the shape of y: -1 where the target is only known to be under y, 1 where it is over, or else 0.
        """
        inputs, target = self._begin_fit(X, y, multi_output=True)
        noise_name = None
        if noise_var is not None:
            variances = column_or_1d(noise_var, dtype=np.float64)
            check_consistent_length(target, variances)
            noise_name = unused("noise_var", inputs)
            inputs = {**inputs, noise_name: variances}
        flags = _flags(
            family=self.family,
            transform="log" if self.log_target else None,
            range=None if self.target_range is None else ":".join(map(str, self.target_range)),
            varying_noise="true" if self.varying_noise else None,
            noise_var=noise_name,
            exposure=None if self.exposure is None else self._name_of(self.exposure),
            trials=None if self.trials is None else self._name_of(self.trials),
        )
        targets = _targets(target, list(getattr(y, "columns", [])), inputs)
        self._fit(inputs, targets if censored is None else _with_sides(targets, censored), flags)
        return self

    @overload
    def predict(
        self, X: ArrayLike, return_std: Literal[False] = False, return_cov: Literal[False] = False
    ) -> Floats: ...
    @overload
    def predict(
        self, X: ArrayLike, return_std: Literal[True], *, with_noise: bool = False
    ) -> tuple[Floats, Floats]: ...
    @overload
    def predict(
        self, X: ArrayLike, *, return_cov: Literal[True], with_noise: bool = False
    ) -> tuple[Floats, Floats]: ...
    def predict(
        self, X: ArrayLike, return_std: bool = False, return_cov: bool = False, *, with_noise: bool = False
    ) -> Floats | tuple[Floats, Floats]:
        """Returns the mean and, if asked, the standard deviation or the covariance between the rows of X.

        They are of the function or, with_noise, of new observations. Several targets add a last axis.
        """
        if return_std and return_cov:
            raise RuntimeError("At most one of return_std or return_cov can be requested.")  # as scikit-learn's does
        if return_cov:
            return self._covariance(X, with_noise)
        if return_std:
            mean, sd = self._compute("sd_obs" if with_noise else "sd", X)
            return mean, sd
        if with_noise:
            raise ValueError("with_noise changes only the spread, so it needs return_std=True or return_cov=True")
        (mean,) = self._compute("mean", X)
        return np.asarray(mean)

    def _covariance(self, X: ArrayLike, with_noise: bool) -> tuple[Floats, Floats]:
        values = self._compute("covariance", X)
        covariance, mean = values[:-1], values[-1].copy()
        if with_noise:  # which is independent from row to row
            covariance[np.diag_indices(len(mean))] = self._compute("sd_obs", X)[1] ** 2
        return mean, covariance

    def predict_interval(self, X: ArrayLike, level: float = 0.95) -> tuple[Floats, Floats]:
        """Returns the lower and upper ends of the interval that holds a new observation with that chance."""
        if not (isinstance(level, Real) and 0 < level < 1):
            raise KernfitError(f"level must be a number between 0 and 1, such as 0.9, and is {level!r}", "usage")
        lower, upper = self._compute("interval", X, level=float(level))
        return lower, upper

    def sample_y(self, X: ArrayLike, n_samples: int = 1, random_state: Seed = 0) -> Floats:
        """Returns joint draws of the function, indexed by the row of X, the target if there are several, and draw."""
        if not (isinstance(n_samples, Integral) and n_samples > 0):
            raise KernfitError(f"n_samples must be a whole number above 0, and is {n_samples!r}", "usage")
        return np.moveaxis(self._compute("draws", X, count=int(n_samples), seed=_seed(random_state)), 0, -1)


class KernfitClassifier(ClassifierMixin, _Estimator):
    """Gaussian-process classification on unscaled data.

    The parameters and attributes are those of KernfitRegressor that do not describe the target. With more than two
    classes, the command models each against the rest, and scales their chances to sum to 1.
    """

    classes_: NDArray[Any]

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fits the model."""
        inputs, labels = self._begin_fit(X, y)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        if len(self.classes_) == 1:
            raise ValueError(f"y has only one class, {self.classes_[0]}, and a classifier needs two")
        if len(self.classes_) == 2:
            self._fit(inputs, _targets(indices, [], inputs), _flags(family="binary"))
            return self
        spelled = _columns.spell_classes(self.classes_)
        self._fit(inputs, {unused("y", inputs): np.array(spelled)[indices]}, _flags(family="classes"))
        in_file = [type(spelled[0])(label) for label in self.summary_["classes"]]
        self._order = [in_file.index(label) for label in spelled]
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Returns the chance of each of classes_, in a row for each of X."""
        self._check_fitted()
        if len(self.classes_) > 2:
            return self._compute("chances", X)[self._order].T
        (second,) = self._compute("mean", X)
        return np.column_stack([1 - second, second])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Returns the likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


def _flags(**values: object) -> list[str]:
    """Leaves out a flag whose value is None, and repeats one whose value is a list."""
    return [f"--{name.replace('_', '-')}={each}" for name, value in values.items() for each in _listed(value)]


def _read(text: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text)))


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _seed(state: Seed) -> int:
    if isinstance(state, Integral):
        if not 0 <= int(state) < 2**64:
            raise KernfitError(f"random_state must be from 0 to 2**64 - 1, and is {state}", "usage")
        return int(state)
    return int(check_random_state(state).randint(np.iinfo(np.int32).max))


def _with_sides(targets: Columns, censored: ArrayLike) -> Columns:
    """Spells censored targets as a table does, such as <0.5."""
    sides = np.asarray(censored)
    if sides.dtype.kind == "b" or not np.isin(sides, (-1, 0, 1)).all():
        raise ValueError("censored must hold -1 for under y, 1 for over y, and otherwise 0")
    if sides.size != len(targets) * _table.height(targets) or len(sides) != _table.height(targets):
        raise ValueError("censored must have the shape of y")
    signs = np.array(["<", "", ">"])[sides.astype(np.intp).reshape(len(sides), -1).T + 1]
    return {name: np.char.add(sign, y.astype(str)) for (name, y), sign in zip(targets.items(), signs, strict=True)}


def _targets(y: NDArray[Any], names: Sequence[object], inputs: Columns) -> Columns:
    """Names the one target y. Several keep the names that they have, or are y1, y2 and so on."""
    if not isinstance(y, np.ndarray):
        raise TypeError("y is sparse, but dense data is required: use y.toarray()")
    columns = _columns.in_days(y).astype(np.float64).reshape(len(y), -1).T
    if len(columns) == 1:
        names = ["y"]
    elif not (names and all(isinstance(name, str) and name.strip() for name in names)):
        names = [f"y{k + 1}" for k in range(len(columns))]
    targets: dict[str, Floats] = {}
    for name, column in zip(names, columns, strict=True):
        targets[unused(str(name).strip(), [*inputs, *targets])] = column
    return targets
