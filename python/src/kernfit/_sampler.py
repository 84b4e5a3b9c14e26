"""An Optuna sampler that asks `kernfit suggest`."""

import json
import random
import secrets
from collections import Counter
from collections.abc import Sequence
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from kernfit import _table
from kernfit._command import run
from kernfit._messages import ALL_PENDING, KernfitError

Space = dict[str, BaseDistribution]
Condition = tuple[str, set[float]]  # a categorical parameter, and indices of its choices

# Each trial that is ahead costs one more suggestion, and those of workers that died are ahead for ever.
MAX_AHEAD = 32


class KernfitSampler(BaseSampler):
    """Bayesian optimisation of up to three objectives.

    It keeps no state, so workers on any number of machines can share a storage. They should share a seed too,
    which makes their first trials one space-filling design. Without a seed, each sampler draws its own.
    """

    def __init__(self, *, seed: int | None = None) -> None:
        self._seed = secrets.randbits(32) if seed is None else seed

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> Space:
        return _search_space(_complete(study))[0]

    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: Space) -> dict[str, Any]:
        if not search_space:
            return {}
        # Aliases spare the command names and choices that may be any text, or no text.
        aliases = {name: f"p{k}" for k, name in enumerate(search_space)}
        outputs = [f"v{k}" for k in range(len(study.directions))]
        trials = study.get_trials(deepcopy=False)
        others = [other for other in trials if other.number != trial.number]
        # Each of Hyperband's brackets sees only its own trials, and with one seed would repeat the others' design.
        seed = self._seed + min((t.number for t in trials), default=0)

        # Workers that are choosing at this moment see the same trials. Each takes its own point of one batch.
        ahead = sum(t.state == TrialState.RUNNING and not t.params and t.number < trial.number for t in others)
        count = min(ahead, MAX_AHEAD) + 1

        args = ["suggest", "-", *_table.FORMAT, "--json", "--ignore-relations", f"--seed={seed}"]
        args += [f"--count={count}", *_space_flags(search_space, _search_space(_complete(study))[1], aliases)]
        for output, direction in zip(outputs, study.directions, strict=True):
            args.append(f"--outputs={output}:{'max' if direction == StudyDirection.MAXIMIZE else 'min'}")
        try:
            result = run(args, _trials_table(others, search_space, aliases, outputs))
        except KernfitError as error:
            if error.code == ALL_PENDING:
                return {}
            raise
        point = json.loads(result.output)["points"][-1]
        cells = {name: point[alias] for name, alias in aliases.items()}
        return {name: _value(search_space[name], cell) for name, cell in cells.items() if cell is not None}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        """Draws a parameter that is new to the study. Workers with one seed still draw different values."""
        seed = random.Random(f"{self._seed} {trial.number} {param_name}").getrandbits(32)
        return RandomSampler(seed).sample_independent(study, trial, param_name, param_distribution)


def _complete(study: Study) -> list[FrozenTrial]:
    return [trial for trial in study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]) if trial.params]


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
    """Finds a categorical parameter whose choice has always told whether a trial has this one."""
    for parent, distribution in parents.items():
        if not isinstance(distribution, CategoricalDistribution):
            continue
        if any(name in trial.params and parent not in trial.params for trial in trials):
            continue
        present: set[float] = set()
        absent: set[float] = set()
        for trial in trials:
            if parent in trial.params:
                (present if name in trial.params else absent).add(distribution.to_internal_repr(trial.params[parent]))
        if present.isdisjoint(absent):
            return parent, present
    return None


def _space_flags(space: Space, conditions: dict[str, Condition], aliases: dict[str, str]) -> list[str]:
    flags = [f"--param={aliases[name]}={_range(distribution)}" for name, distribution in space.items()]
    for name, (parent, indices) in conditions.items():
        if name in space and parent in space:  # another worker may have finished a trial since space was found
            flags.append(f"--when={aliases[name]}:{aliases[parent]}={','.join(map(_level, sorted(indices)))}")
    return flags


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


def _value(distribution: BaseDistribution, cell: str | float) -> Any:
    return distribution.to_external_repr(float(cell.removeprefix("c") if isinstance(cell, str) else cell))


def _cell(trial: FrozenTrial, name: str) -> str:
    if name not in trial.params:
        return ""
    distribution = trial.distributions[name]
    number = distribution.to_internal_repr(trial.params[name])
    return _level(number) if isinstance(distribution, CategoricalDistribution) else repr(number)


def _trials_table(trials: Sequence[FrozenTrial], space: Space, aliases: dict[str, str], outputs: list[str]) -> str:
    """Lays trials out as Optuna's own export does, in which the command knows pruned and unfinished ones."""
    rows = [[*(f"params_{aliases[name]}" for name in space), "state", *outputs]]
    for trial in trials:
        cells = [_cell(trial, name) for name in space]
        values = map(str, trial.values) if trial.state == TrialState.COMPLETE else [""] * len(outputs)
        if any(cells):
            rows.append([*cells, trial.state.name, *values])
    return "".join(",".join(row) + "\n" for row in rows)
