import math
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import optuna
import pytest
from optuna.testing import pytest_samplers
from optuna.trial import TrialState

from kernfit import KernfitError, KernfitSampler, KernfitWarning

BRANIN_MINIMUM = 0.397887


def branin(trial: optuna.Trial) -> float:
    a, b = trial.suggest_float("a", -5, 10), trial.suggest_float("b", 0, 15)
    valley = b - 5.1 / (4 * math.pi**2) * a**2 + 5 / math.pi * a - 6
    return valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(a) + 10


def learning_curve(trial: optuna.Trial) -> float:
    final = (trial.suggest_float("a", -1, 1) - 0.3) ** 2 + (trial.suggest_float("b", -1, 1) + 0.2) ** 2
    for step in range(3):
        trial.report(final + 1 / (step + 1), step)
        if trial.should_prune():
            raise optuna.TrialPruned
    return final


class RecordingSampler(KernfitSampler):
    """Notes which parameters the command did not choose."""

    def sample_independent(self, study: optuna.Study, trial: optuna.trial.FrozenTrial, *args: object) -> object:
        self.drawn = [*getattr(self, "drawn", []), (trial.number, args[0])]
        return super().sample_independent(study, trial, *args)


def optimize(objective: Callable[[optuna.Trial], object], trials: int, **options: object) -> optuna.Study:
    study = optuna.create_study(sampler=RecordingSampler(seed=0), **options)
    study.optimize(objective, n_trials=trials)
    return study


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_finds_the_optimum_of_branin(direction: str, sign: int) -> None:
    study = optimize(lambda trial: sign * branin(trial), 40, direction=direction)
    assert sign * study.best_value - BRANIN_MINIMUM < 0.01  # 40 random trials get there once in 130 runs


def test_the_seed_decides_the_trials() -> None:
    def points(seed: int | None) -> list[dict[str, float]]:
        study = optuna.create_study(sampler=KernfitSampler(seed=seed))
        study.optimize(branin, n_trials=10)
        return [trial.params for trial in study.trials]

    assert points(1) == points(1) != points(2)
    assert points(None) != points(None)


def test_the_command_chooses_every_kind_of_parameter() -> None:
    def objective(trial: optuna.Trial) -> float:
        rate = trial.suggest_float("rate=a,b", 1e-5, 1, log=True)
        share = trial.suggest_float("state", 0.1, 0.7, step=0.1)
        depth = trial.suggest_int("depth", -4, 8, step=3)
        width = trial.suggest_int("width", 1, 4096, log=True)
        choice = trial.suggest_categorical("choice", [None, "a,b", 2.5, True])
        trial.suggest_int("single", 3, 3)
        return abs(math.log10(rate) + 3) + share + abs(depth - 2) + math.log(width) / 9 + 3 * (choice is not None)

    study = optimize(objective, 35)
    assert {number for number, _ in study.sampler.drawn} == {0}
    assert (study.best_params["choice"], study.best_params["depth"]) == (None, 2)


def test_nested_conditions_are_modelled() -> None:
    def objective(trial: optuna.Trial) -> float:
        if trial.suggest_categorical("model", ["tree", "svm"]) == "tree":
            return 1 + trial.suggest_int("depth", 1, 9) / 10
        if trial.suggest_categorical("kernel", ["linear", "rbf"]) == "linear":
            return 0.8
        return (trial.suggest_float("gamma", 0, 1) - 0.3) ** 2

    study = optimize(objective, 25)
    assert sorted(name for _, name in study.sampler.drawn) == ["depth", "gamma", "kernel", "model"]
    assert study.best_value < 1e-4


def stages(trial: optuna.Trial) -> float:
    count = trial.suggest_int("stages", 1, 3)
    misses = [trial.suggest_float(f"gain{k}", 0, 10) - best for k, best in enumerate([3, 7, 1][:count])]
    return (3 - count) / 2 + sum(miss**2 for miss in misses) / 10


def test_parameters_that_depend_on_a_whole_number_are_modelled() -> None:
    with warnings.catch_warnings(action="error", category=KernfitWarning):
        study = optimize(stages, 50)
    assert sorted(name for _, name in study.sampler.drawn) == ["gain0", "gain1", "gain2", "stages"]
    assert study.best_value < 0.01


@pytest.mark.parametrize("exists", [lambda n: n <= 2, lambda n: n == 3])
def test_other_tests_of_a_whole_number(exists: Callable[[int], bool]) -> None:
    def objective(trial: optuna.Trial) -> float:
        return (trial.suggest_float("a", 0, 1) - 0.3) ** 2 if exists(trial.suggest_int("n", 1, 5)) else 1

    assert optimize(objective, 25).best_value < 1e-5


def test_parameters_that_cannot_be_modelled_are_named() -> None:
    def branching(trial: optuna.Trial) -> float:
        return trial.suggest_float("b", 0, 1) if trial.suggest_float("a", 0, 1) > 0.5 else 0.5

    def shrinking(trial: optuna.Trial) -> float:
        return -trial.suggest_float("b", 0, 1 / (trial.number + 1))

    for objective, cause in [(branching, "only some trials"), (shrinking, "range changes")]:
        with pytest.warns(KernfitWarning, match=f"^'b' is .* at random, since .*{cause}"):
            optimize(objective, 12)


def test_errors_name_the_users_parameter() -> None:
    with pytest.raises(KernfitError, match='parameter "huge"'):
        optimize(lambda trial: trial.suggest_int("huge", 0, 10**15), 2)


def branches(trial: optuna.Trial) -> float:
    if trial.suggest_categorical("model", ["tree", "svm"]) == "tree":
        return trial.suggest_float("depth", 0, 1)
    return 1 + (trial.suggest_float("gamma", 0, 1) - 0.3) ** 2


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
@pytest.mark.parametrize("enqueued", [False, True])
def test_a_fixed_parent_has_its_own_parameters_chosen(enqueued: bool) -> None:
    study = optimize(branches, 12)
    for _ in range(10 * enqueued):
        study.enqueue_trial({"model": "svm"})
    if not enqueued:
        study.sampler = optuna.samplers.PartialFixedSampler({"model": "svm"}, study.sampler)
    study.optimize(branches, n_trials=10)
    assert min(trial.value for trial in study.trials[12:]) == pytest.approx(1, abs=1e-5)


def test_a_trial_may_finish_while_another_is_choosing() -> None:
    study = optimize(branin, 10)
    trial = study.ask()
    frozen = study.trials[-1]
    space = study.sampler.infer_relative_search_space(study, frozen)
    distributions = {"a": space["a"]}
    study.add_trial(optuna.trial.create_trial(params={"a": 1.0}, distributions=distributions, value=3))
    assert list(study.sampler.sample_relative(study, frozen, space)) == ["a"]
    assert math.isfinite(branin(trial))


def test_several_objectives() -> None:
    def objective(trial: optuna.Trial) -> tuple[float, float]:
        a, waste = trial.suggest_float("a", 0, 1), trial.suggest_float("waste", 0, 1)
        return a + waste, math.sqrt(a) - waste

    study = optimize(objective, 20, directions=["minimize", "maximize"])
    assert sum(trial.params["waste"] < 0.01 for trial in study.best_trials) >= 6
    with pytest.raises(KernfitError, match="objectives"):
        optimize(lambda trial: objective(trial) * 2, 2, directions=["minimize"] * 4)


def test_failures_before_and_after_the_last_parameter() -> None:
    def objective(trial: optuna.Trial) -> float:
        a = trial.suggest_float("a", 0, 1)
        if trial.number in (0, 3):
            raise optuna.TrialPruned
        b = trial.suggest_float("b", 0, 1)
        return math.nan if a > 0.8 else math.inf if b > 0.8 else (a - 0.4) ** 2 + (b - 0.4) ** 2

    assert optimize(objective, 25).best_value < 1e-3


def test_trials_that_choose_at_once_get_different_points() -> None:
    study = optimize(branin, 10)
    trials = [study.ask() for _ in range(3)]
    assert len({tuple(trial.relative_params.values()) for trial in trials}) == 3


@pytest.mark.parametrize("order", [1, -1])
def test_trials_that_get_one_parameter_at_a_time_get_different_points(order: int) -> None:
    study = optimize(branin, 10)
    trials = [study.ask() for _ in range(4)][::order]
    for name, low, high in [("a", -5, 10), ("b", 0, 15)]:
        for trial in trials:
            trial.suggest_float(name, low, high)
    assert len({tuple(trial.params.values()) for trial in trials}) == 4


def test_a_failure_before_the_last_parameter_is_not_repeated() -> None:
    def objective(trial: optuna.Trial) -> float:
        if trial.suggest_float("a", 0, 1) > 0.6 and trial.number > 0:
            raise optuna.TrialPruned
        return trial.suggest_float("b", 0, 1)

    assert len({tuple(trial.params.values()) for trial in optimize(objective, 8).trials}) == 8


def test_hyperbands_brackets_do_not_repeat_one_another() -> None:
    study = optimize(learning_curve, 15, study_name="brackets", pruner=optuna.pruners.HyperbandPruner(1, 9))
    assert len({tuple(trial.params.values()) for trial in study.trials}) == 15


def test_more_running_trials_than_points() -> None:
    def objective(trial: optuna.Trial) -> int:
        return trial.suggest_int("a", 0, 1)

    study = optimize(objective, 1)
    assert {objective(study.ask()) for _ in range(4)} == {0, 1}


class TestOptunasOwnCases(
    pytest_samplers.BasicSamplerTestCase,
    pytest_samplers.RelativeSamplerTestCase,
    pytest_samplers.MultiObjectiveSamplerTestCase,
):
    @pytest.fixture
    def sampler(self) -> Callable[[], KernfitSampler]:
        return lambda: KernfitSampler(seed=0)


def work(storage: str) -> None:
    pruner = optuna.pruners.MedianPruner(n_startup_trials=3)
    study = optuna.load_study(study_name="shared", storage=storage, sampler=KernfitSampler(seed=0), pruner=pruner)
    print(flush=True)
    sys.stdin.read()  # until both workers are ready
    study.optimize(learning_curve, n_trials=15)


def test_two_processes_share_a_storage_and_prune(tmp_path: Path) -> None:
    storage = f"sqlite:///{tmp_path}/study.db"
    study = optuna.create_study(study_name="shared", storage=storage)
    argv, pipe = [sys.executable, __file__, storage], subprocess.PIPE
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe) as one, subprocess.Popen(argv, stdin=pipe, stdout=pipe) as two:
        for worker in (one, two):
            worker.stdout.readline()
        for worker in (one, two):
            worker.stdin.close()
    assert (one.returncode, two.returncode) == (0, 0)
    assert {trial.state for trial in study.trials} == {TrialState.COMPLETE, TrialState.PRUNED}
    assert len(study.trials) == 30
    assert study.best_value < 1e-3  # 30 random trials get there once in 40 runs


if __name__ == "__main__":
    work(sys.argv[1])
