"""An Optuna sampler that asks `kernfit suggest`."""

import json
import random
import re
import secrets
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from kernfit import _table
from kernfit._command import run
from kernfit._messages import ALL_PENDING, KernfitError, warn

Space = dict[str, BaseDistribution]
Point = dict[str, float]  # in Optuna's internal form, where a choice is its index

# The system attribute that holds a trial's whole point, whose parameters Optuna stores only as they are asked for.
POINT = "kernfit:point"

# Each trial that is ahead costs one more suggestion, and those of workers that died are ahead for ever.
MAX_AHEAD = 32


class Condition(NamedTuple):
    """Where a parameter exists."""

    parent: str
    test: str  # of the parent, as --when spells it: "=c0,c2" or ">=2"


class KernfitSampler(BaseSampler):
    """Bayesian optimisation of up to three objectives.

    It keeps no state, so workers on any number of machines can share a storage. They should share a seed too,
    which makes their first trials one space-filling design. Without a seed, each sampler draws its own.
    """

    def __init__(self, *, seed: int | None = None) -> None:
        self._seed = secrets.randbits(32) if seed is None else seed

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> Space:
        return _search_space(_complete(study.get_trials(deepcopy=False)))[0]

    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: Space) -> dict[str, Any]:
        # Other workers go on meanwhile, so everything is worked out from one reading of the storage.
        trials = study.get_trials(deepcopy=False)
        space, conditions = _search_space(_complete(trials))
        if space.keys().isdisjoint(search_space):
            return {}
        others = [other for other in trials if other.number != trial.number]
        # Aliases spare the command names and choices that may be any text, or no text.
        aliases = {name: f"p{k}" for k, name in enumerate(space)}
        outputs = [f"v{k}" for k in range(len(study.directions))]
        # Each of Hyperband's brackets sees only its own trials, and with one seed would repeat the others' design.
        seed = self._seed + min(t.number for t in trials)

        # Workers that are choosing at this moment see the same trials. Each takes its own point of one batch.
        ahead = sum(t.state == TrialState.RUNNING and not _point(t) and t.number < trial.number for t in others)
        count = min(ahead, MAX_AHEAD) + 1

        args = ["suggest", "-", *_table.FORMAT, "--json", "--ignore-relations", f"--seed={seed}", f"--count={count}"]
        args += [f"--param={aliases[name]}={_range(distribution)}" for name, distribution in space.items()]
        args += [f"--when={aliases[name]}:{aliases[parent]}{test}" for name, (parent, test) in conditions.items()]
        for name, number in _held(study, trial, space, search_space).items():
            args.append(f"--at={aliases[name]}={_cell(space[name], number)}")
        for output, direction in zip(outputs, study.directions, strict=True):
            args.append(f"--outputs={output}:{'max' if direction == StudyDirection.MAXIMIZE else 'min'}")
        try:
            result = run(args, _trials_table(others, space, aliases, outputs))
        except KernfitError as error:
            if error.code == ALL_PENDING:
                return {name: self._draw(study, trial, name, values) for name, values in search_space.items()}
            raise KernfitError(_with_names(str(error), aliases), error.code) from None
        cells = json.loads(result.output)["points"][-1]
        point = {name: _number(cells[alias]) for name, alias in aliases.items() if cells[alias] is not None}
        study._storage.set_trial_system_attr(trial._trial_id, POINT, point)  # as Optuna's own samplers do
        return {name: space[name].to_external_repr(number) for name, number in point.items() if name in search_space}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        """Draws a parameter that is new, or cannot be modelled."""
        trials = _complete(study.get_trials(deepcopy=False))
        ranges = {t.distributions[param_name] for t in trials if param_name in t.params}
        if ranges - {param_distribution}:
            warn(f"{param_name!r} is sometimes drawn at random, since its range changes from trial to trial")
        elif ranges and param_name not in _search_space(trials)[0]:
            warn(
                f"{param_name!r} is drawn at random, since only some trials have it, "
                "and no one categorical or integer parameter tells which"
            )
        return self._draw(study, trial, param_name, param_distribution)

    def _draw(self, study: Study, trial: FrozenTrial, name: str, distribution: BaseDistribution) -> Any:
        """Workers with one seed still draw different values."""
        seed = random.Random(f"{self._seed} {trial.number} {name}").getrandbits(32)
        return RandomSampler(seed).sample_independent(study, trial, name, distribution)


def _complete(trials: Sequence[FrozenTrial]) -> list[FrozenTrial]:
    return [trial for trial in trials if trial.state == TrialState.COMPLETE and trial.params]


def _point(trial: FrozenTrial) -> Point:
    """Returns a trial's parameters and, unless it is complete, those that it has not asked for."""
    asked = {name: trial.distributions[name].to_internal_repr(value) for name, value in trial.params.items()}
    return asked if trial.state == TrialState.COMPLETE else {**trial.system_attrs.get(POINT, {}), **asked}


def _held(study: Study, trial: FrozenTrial, space: Space, free: Space) -> Point:
    """Returns the values that are not the command's to choose: those enqueued, or fixed by a sampler around this."""
    values = {name: value for name, value in trial.system_attrs.get("fixed_params", {}).items() if name in space}
    for name in space.keys() - free.keys() - values.keys():
        values[name] = study.sampler.sample_independent(study, trial, name, space[name])
    return {name: space[name].to_internal_repr(value) for name, value in values.items()}


def _search_space(trials: Sequence[FrozenTrial]) -> tuple[Space, dict[str, Condition]]:
    """Returns the parameters that every trial has, or has under a condition, with their latest ranges."""
    latest = {name: distribution for trial in trials for name, distribution in trial.distributions.items()}
    uses = Counter(name for trial in trials for name in trial.params)
    space: Space = {}
    conditions: dict[str, Condition] = {}
    # In this order a parameter follows those that it may depend on.
    for name in sorted(latest, key=lambda name: (-uses[name], name)):
        if latest[name].single():
            continue
        if uses[name] < len(trials):
            condition = _condition(name, space, trials)
            if condition is None:
                continue
            conditions[name] = condition
        space[name] = latest[name]
    return dict(sorted(space.items())), conditions


def _condition(name: str, parents: Space, trials: Sequence[FrozenTrial]) -> Condition | None:
    """Finds a parameter whose value has always told whether a trial has this one."""
    found: list[tuple[int, Condition]] = []
    for parent, distribution in parents.items():
        if any(name in trial.params and parent not in trial.params for trial in trials):
            continue
        present: set[float] = set()
        absent: set[float] = set()
        for trial in trials:
            if parent in trial.params:
                (present if name in trial.params else absent).add(distribution.to_internal_repr(trial.params[parent]))
        if test := _test(distribution, present, absent):
            found.append((len(present | absent), Condition(parent, test)))
    # The fewer values a parent has had, the less likely it is to fit by chance.
    return min(found)[1] if found else None


def _test(parent: BaseDistribution, present: set[float], absent: set[float]) -> str | None:
    """Spells a test that passes the values in present, and none in absent."""
    if not present.isdisjoint(absent):
        return None
    if isinstance(parent, CategoricalDistribution):
        return "=" + ",".join(map(_level, sorted(present)))
    if not isinstance(parent, IntDistribution):
        return None
    low, high = min(present), max(present)
    # A bound lies as far out as it may, since a value that is not asked for does no harm.
    if all(value < low for value in absent):
        return f">={max(absent, default=parent.low - 1) + 1}"
    if all(value > high for value in absent):
        return f"<={min(absent) - 1}"
    return f"={low}" if low == high else None


def _with_names(message: str, aliases: dict[str, str]) -> str:
    names = {alias: name for name, alias in aliases.items()}
    return re.sub(r"\b(?:params_)?(p\d+)\b", lambda match: names.get(match[1], match[0]), message)


def _level(index: float) -> str:
    return f"c{int(index)}"


def _range(distribution: BaseDistribution) -> str:
    if isinstance(distribution, CategoricalDistribution):
        return ",".join(map(_level, range(len(distribution.choices))))
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    parts = [str(distribution.low), str(distribution.high)]
    if distribution.log:
        parts.append("log")
    if isinstance(distribution, IntDistribution) and distribution.step == 1:
        parts.append("int")
    elif distribution.step is not None:
        parts.append(f"step={distribution.step}")
    return ":".join(parts)


def _number(cell: str | float) -> float:
    return float(cell.removeprefix("c") if isinstance(cell, str) else cell)


def _cell(distribution: BaseDistribution, number: float) -> str:
    return _level(number) if isinstance(distribution, CategoricalDistribution) else repr(float(number))


def _trials_table(trials: Sequence[FrozenTrial], space: Space, aliases: dict[str, str], outputs: list[str]) -> str:
    """Lays trials out as Optuna's own export does, in which the command knows pruned and unfinished ones."""
    rows = [[*(f"params_{aliases[name]}" for name in space), "state", *outputs]]
    for trial in trials:
        point = _point(trial)
        cells = [_cell(space[name], point[name]) if name in point else "" for name in space]
        values = map(str, trial.values) if trial.state == TrialState.COMPLETE else [""] * len(outputs)
        if any(cells):
            rows.append([*cells, trial.state.name, *values])
    return "".join(",".join(row) + "\n" for row in rows)
