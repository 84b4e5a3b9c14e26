"""A model stays loaded between calls, whatever happens to either process."""

import copy
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kernfit import KernfitError, KernfitRegressor, _command, _server
from processes import RESIDENT_PAGES, busy_children, servers, status, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

X = np.linspace(0, 1, 20)[:, None]

# It stops for a line of input after each step, so that a test can act on it.
SCRIPT = """
import os, signal, sys, warnings
import numpy as np
from kernfit import KernfitRegressor, _command

warnings.simplefilter("error", ResourceWarning)
signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.linspace(0, 1, 20)[:, None]
model = KernfitRegressor("se").fit(X, np.sin(6 * X[:, 0]) + np.cos(99 * X[:, 0]) / 9)

def pause():
    print(model.predict([[0.5]]), flush=True)
    sys.stdin.readline()

def long_call():
    model.predict_interval(np.random.default_rng(0).random((300_000, 1)))
"""


@pytest.fixture(autouse=True)
def two_cores(monkeypatch: pytest.MonkeyPatch) -> None:
    """Makes the server's memory and speed alike on any machine."""
    monkeypatch.setenv("GOMAXPROCS", "2")


def line(slope: float) -> KernfitRegressor:
    return KernfitRegressor("se", flags=["--plug-in"], restarts=1).fit(X, slope * X[:, 0])


def started(steps: str) -> subprocess.Popen[str]:
    pipe = subprocess.PIPE
    argv = [sys.executable, "-c", SCRIPT + steps]
    return subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, text=True, start_new_session=True)


@pytest.fixture(autouse=True)
def no_other_models() -> None:
    gc.collect()
    assert servers() == []


def test_models_share_one_process_which_ends_with_the_last() -> None:
    descriptors = os.listdir("/proc/self/fd")
    models = [line(slope) for slope in range(1, 6)]
    assert servers() == []
    models[0].predict(X)
    (server,) = servers()
    while models:
        assert_allclose(models[-1].predict([[0.5]]), len(models) / 2, atol=1e-3)
        assert servers() == [server]
        models.pop()
    assert not Path(f"/proc/{server}").exists()
    assert os.listdir("/proc/self/fd") == descriptors


def test_a_refit_replaces_the_loaded_model() -> None:
    model = line(1)
    model.predict(X)
    assert_allclose(model.fit(X, 4 * X[:, 0]).predict([[0.5]]), 2, atol=1e-3)


def test_the_server_forgets_models_that_python_has_dropped() -> None:
    rows = np.random.default_rng(0).random((700, 1))
    fixed = ["--fix=sigma_f=1", "--fix=length=1", "--fix=noise=0.1"]
    model = KernfitRegressor("se", flags=fixed).fit(rows, rows[:, 0])
    model.predict(rows[:1])
    for _ in range(60):  # each holds a factor of 2 MB
        copy.copy(model).predict(rows[:1], return_std=True)
    (server,) = servers()
    assert int(status(server)[RESIDENT_PAGES]) * os.sysconf("SC_PAGESIZE") < 80e6


def test_many_points_keep_their_order_in_little_memory() -> None:
    model = KernfitRegressor("se").fit(X, np.sin(6 * X[:, 0]) + np.cos(99 * X[:, 0]) / 9)  # averaged over draws
    points = np.linspace(0, 1, 300_001)[:, None]
    mean, sd = model.predict(points, return_std=True)
    assert_allclose([mean[::997], sd[::997]], model.predict(points[::997], return_std=True), atol=1e-9)
    (server,) = servers()
    assert int(status(server)[RESIDENT_PAGES]) * os.sysconf("SC_PAGESIZE") < 200e6


def test_predicting_leaves_the_estimator_as_plain_data() -> None:
    model = line(2)
    before = pickle.dumps(model)
    expected = model.predict(X)
    assert pickle.dumps(model) == before
    twin = pickle.loads(before)
    del model
    assert_array_equal(twin.predict(X), expected)


def test_results_are_the_callers_own() -> None:
    model = line(2)
    first = model.predict(X)
    first *= 0
    assert_allclose(model.predict(X), 2 * X[:, 0], atol=1e-3)
    assert not first.any()


def test_an_error_leaves_the_server_ready() -> None:
    model = KernfitRegressor("se").fit(pd.DataFrame(X), X[:, 0])
    model.predict(X)
    before = servers()
    with pytest.raises(KernfitError, match="line 3") as caught:
        model.predict(pd.DataFrame([1, "one"]))
    assert (caught.value.code, caught.value.line) == ("data", 3)
    assert_allclose(model.predict([[0.5]]), 0.5, atol=1e-3)
    assert servers() == before


def test_threads_get_their_own_answers() -> None:
    models = [line(slope) for slope in range(3)]

    def check(call: int) -> None:
        points = np.random.default_rng(call).random((1 + call % 50, 1))
        assert_allclose(models[call % 3].predict(points), call % 3 * points[:, 0], atol=1e-3)

    with ThreadPoolExecutor(12) as threads:
        list(threads.map(check, range(1500)))
    assert 1 <= len(servers()) <= _server.MAX_SERVERS


@pytest.mark.parametrize("backend", ["loky", "multiprocessing", "threading"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_joblibs_workers(backend: str) -> None:
    model = line(2)
    expected = model.predict(X)
    got = joblib.Parallel(2, backend=backend)(joblib.delayed(model.predict)(row[None]) for row in X)
    assert_allclose(np.concatenate(got), expected, atol=1e-9)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_while_other_threads_predict() -> None:
    model, done = line(2), threading.Event()
    expected = model.predict(X)

    def keep_predicting() -> None:
        while not done.is_set():
            assert_array_equal(model.predict(X), expected)

    def child_succeeds() -> bool:
        pid = os.fork()
        if pid == 0:
            try:
                signal.alarm(30)
                os._exit(not (np.array_equal(model.predict(X), expected) and len(servers()) == 1))
            finally:
                os._exit(1)
        return os.waitpid(pid, 0)[1] == 0

    first = servers()
    with ThreadPoolExecutor(_server.MAX_SERVERS) as threads:
        running = [threads.submit(keep_predicting) for _ in range(_server.MAX_SERVERS)]
        outcomes = [child_succeeds() for _ in range(8)]
        done.set()
    assert all(outcomes)
    assert [thread.exception() for thread in running] == [None] * _server.MAX_SERVERS
    assert set(first) <= set(servers())


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_server_that_dies_is_replaced(stop: signal.Signals) -> None:
    model = line(2)
    expected = model.predict(X)
    for _ in range(3):
        (server,) = servers()
        os.kill(server, stop)
        assert wait_for(lambda: not status(server), 5)  # noqa: B023
        assert_array_equal(model.predict(X), expected)


def test_a_call_survives_the_death_of_its_server() -> None:
    model = line(2)
    expected = model.predict(X)
    (server,) = servers()
    os.kill(server, signal.SIGSTOP)
    killer = threading.Timer(0.2, os.kill, [server, signal.SIGKILL])
    killer.start()
    assert_array_equal(model.predict(X), expected)
    killer.join()


def test_a_server_that_always_dies_is_an_error(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    model, broken = line(2), tmp_path / "kernfit"
    broken.write_text("#!/bin/sh\nexit 3\n")
    broken.chmod(0o755)
    monkeypatch.setattr(_command, "COMMAND", broken)
    with pytest.raises(KernfitError, match="status 3"):
        model.predict(X)
    with pytest.raises(KernfitError, match="status 3"):
        line(2)


@pytest.mark.parametrize("linux", [True, False])
@pytest.mark.parametrize("ending", ["", "os._exit(0)", "os.kill(os.getpid(), signal.SIGKILL)"])
def test_the_server_ends_with_python_though_a_fork_lives_on(ending: str, linux: bool) -> None:
    fork = "if not os.fork(): print('forked', flush=True); signal.alarm(60); os.read(0, 1); os._exit(0)"
    with started(f"_command.LINUX = {linux}\npause()\n{fork}\n{ending}") as python:
        python.stdout.readline()
        (server,) = servers(python.pid)
        print(file=python.stdin, flush=True)
        assert python.stdout.readline() == "forked\n"
        assert wait_for(lambda: not status(server), 10)
        assert "ResourceWarning" not in python.communicate()[1]


def test_a_busy_server_ends_when_python_is_killed() -> None:
    with started("long_call()") as python:
        assert wait_for(lambda: set(servers(python.pid)) & set(busy_children(python.pid)), 60)
        (server,) = servers(python.pid)
        os.kill(server, signal.SIGSTOP)  # so that it cannot end by finishing
        python.kill()
        ended = wait_for(lambda: not status(server), 5)
        if not ended:
            os.kill(server, signal.SIGKILL)
    assert ended


def test_ctrl_c_spares_an_idle_server_and_stops_a_busy_one() -> None:
    steps = "".join(f"try: {step}\nexcept KeyboardInterrupt: pause()\n" for step in ["pause()", "long_call()"])
    with started(steps) as python:
        answer = python.stdout.readline()
        (server,) = servers(python.pid)
        os.killpg(python.pid, signal.SIGINT)
        assert python.stdout.readline() == answer
        assert servers(python.pid) == [server]

        print(file=python.stdin, flush=True)
        assert wait_for(lambda: server in busy_children(python.pid), 60)
        os.killpg(python.pid, signal.SIGINT)
        assert python.stdout.readline() == answer
        assert not status(server)
        assert python.communicate() == ("", "")
