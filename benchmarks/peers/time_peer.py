"""time_peer.py PEER JOB TABLE CORES: time one job, warm and in process, and print one JSON line.

eval     the value and the gradient
predict  the mean and the variance at 10,000 points
fit      8 starts, shared among a process for each core
start    one start, on every core
The peer "lapack" times dpotrf and dpotri alone.
"""
import json
import multiprocessing
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np
from scipy.linalg import lapack
from threadpoolctl import threadpool_limits

from adapters import PEERS, Array, NumpyTuned, Peer, pack

T = TypeVar("T")


def median_time(job: Callable[[], T], least: int, before: Callable[[], object] = tuple) -> tuple[float, T]:
    times: list[float] = []
    while len(times) < least or sum(times) < 0.7:
        before()
        began = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - began)
    return float(np.median(times)), result


def use_cores(count: int) -> None:
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(count)
    threadpool_limits(count)


def search(peer: type[Peer], x: Array, y: Array, start: Array) -> tuple[float, Array]:
    try:
        return peer(x, y).fit(start)
    except (RuntimeError, ValueError):
        return np.inf, start


def time_lapack(x: Array) -> float:
    k = np.asfortranarray(np.exp(-np.abs(x[:, :1] - x[:, 0])) + np.eye(len(x)))
    a = k.copy(order="F")

    def invert(lower: int) -> None:
        lapack.dpotri(lapack.dpotrf(a, lower=lower, clean=0, overwrite_a=1)[0], lower=lower, overwrite_c=1)

    return min(median_time(partial(invert, lower), 3, lambda: np.copyto(a, k))[0] for lower in (0, 1))


def measure(name: str, job: str, table: Array, cores: int) -> dict[str, float]:
    scale = table.std(0)
    table = (table - table.mean(0)) / scale
    x, y = table[:, :-1].copy(), table[:, -1].copy()
    n, d = x.shape
    if name == "lapack":
        use_cores(cores)
        return {"seconds": time_lapack(x)}
    peer, shifts = PEERS[name], np.random.default_rng(0).uniform(-1.5, 1.5, (8, d + 2))
    shifts[0] = 0
    starts = pack(1.0, np.full(d, np.sqrt(d)), 0.3) + shifts
    with threadpool_limits(1):
        search(peer, x[:30], y[:30], starts[0])  # pays for the imports
    use_cores(1 if job == "fit" else cores)
    if job == "eval":
        return {"seconds": median_time(peer(x, y).evaluator(starts[0]), 3)[0]}
    if job == "predict":
        predict = peer(x, y).predictor(starts[0])
        parts = np.random.default_rng(1).uniform(x.min(0), x.max(0), (10, 1000, d))
        return {"seconds": median_time(lambda: [predict(part) for part in parts], 3)[0]}
    one = partial(search, peer, x, y)
    if job == "start":
        return {"seconds": median_time(partial(one, starts[0]), 1)[0]}
    with ProcessPoolExecutor(cores, multiprocessing.get_context("fork"), partial(use_cores, 1)) as pool:
        seconds, found = median_time(lambda: list(pool.map(one, starts)), 1)
    best = min(found, key=lambda f: f[0])[1]
    return {"seconds": seconds, "nll": NumpyTuned(x, y).objective(best)[0] + n * np.log(scale[-1])}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    peer_name, job_name, path, core_count = sys.argv[1:]
    print(json.dumps(measure(peer_name, job_name, np.loadtxt(path, delimiter=",", skiprows=1), int(core_count))))
