"""Times KernfitRegressor beside scikit-learn's GaussianProcessRegressor, in CPU milliseconds on one core."""

import os
import resource
import statistics
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import make_friedman1, make_friedman2
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.metrics import root_mean_squared_error
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

from kernfit import KernfitRegressor

ROWS, POINTS = 1_000, 10_000
LEAST_SECONDS = 2  # a quicker call is repeated
ONE_POINT_CALLS = 500  # are timed together, since reading the clocks costs as much as one
TABLES = {
    "Friedman 2, 4 inputs": partial(make_friedman2, noise=20),
    "Friedman 1, 8 inputs": partial(make_friedman1, n_features=8, noise=1),
}


def cpu_seconds() -> float:
    """Counts this process, its children that have ended, and the server, which has not. It needs Linux."""
    usages = map(resource.getrusage, [resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN])
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    threads = [path for pid in children for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    living = sum(int(path.read_text().split()[0]) for path in threads) / 1e9
    return living + sum(usage.ru_utime + usage.ru_stime for usage in usages)


def median_seconds(call: Callable[[], object], repeats: int = 1) -> float:
    times: list[float] = []
    while sum(times) < LEAST_SECONDS:
        began = cpu_seconds()
        for _ in range(repeats):
            call()
        times.append(cpu_seconds() - began)
    return statistics.median(times) / repeats


def print_times(table: str, call: str, ours: float, theirs: float) -> None:
    print(f"| {table} | {call} | {1e3 * ours:.2f} | {1e3 * theirs:.2f} | {theirs / ours:.1f} |", flush=True)


def main() -> None:
    print("| Table | Call | kernfit | scikit-learn | Ratio |\n| --- | --- | --- | --- | --- |")
    for name, make in TABLES.items():
        X, y = make(ROWS + POINTS, random_state=0)
        X = minmax_scale(X)  # which scikit-learn's one start needs
        train, new = (X[:ROWS], y[:ROWS]), X[ROWS:]
        kernel = ConstantKernel() * RBF(np.ones(X.shape[1])) + WhiteKernel()
        ours, theirs = KernfitRegressor(kernel="se"), GaussianProcessRegressor(kernel, normalize_y=True)

        their_fit = median_seconds(partial(theirs.fit, *train))
        one_start = KernfitRegressor(kernel="se", restarts=1)
        print_times(name, "`fit`", median_seconds(partial(ours.fit, *train)), their_fit)
        print_times(name, "`fit`, `restarts=1`", median_seconds(partial(one_start.fit, *train)), their_fit)
        for points, repeats, size in [(new, 1, "10,000 points"), (new[:1], ONE_POINT_CALLS, "one point")]:
            for call, return_std in [("`predict`", False), ("`predict`, `return_std=True`", True)]:
                calls = [partial(model.predict, points, return_std) for model in (ours, theirs)]
                print_times(name, f"{call}, {size}", *(median_seconds(call, repeats) for call in calls))
        errors = [root_mean_squared_error(y[ROWS:], model.predict(new)) for model in (ours, theirs)]
        print(f"| {name} | RMSE at the points | {errors[0]:.4g} | {errors[1]:.4g} | |")


if __name__ == "__main__":
    os.environ["GOMAXPROCS"] = "1"
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
