"""No process, file or descriptor outlasts a call."""

import gc
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from kernfit import KernfitError, KernfitRegressor, _command
from processes import busy_children, status, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

LONG_FIT = """
import sys
import numpy as np
from kernfit import KernfitRegressor, _command

_command.LINUX = sys.argv[1] == "True"
X = np.random.default_rng(0).random((300, 3))
KernfitRegressor("se", restarts=10_000, workers=1).fit(X, np.sin(9 * X).sum(axis=1))
"""


@pytest.mark.parametrize("linux", [True, False])
def test_after_success_and_failure(linux: bool, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_command, "LINUX", linux)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    gc.collect()  # the models of other tests
    descriptors = os.listdir("/proc/self/fd")
    X = np.linspace(0, 1, 20)[:, None]
    assert KernfitRegressor("se").fit(X, X[:, 0] ** 2).predict([[0.5]]) == pytest.approx(0.25, abs=0.01)
    with pytest.raises(KernfitError):
        KernfitRegressor(log_target=True).fit(X, -X[:, 0])
    assert os.listdir(tmp_path) == []
    assert os.listdir("/proc/self/fd") == descriptors


@pytest.mark.parametrize(
    ("stop", "linux"), [(signal.SIGINT, True), (signal.SIGINT, False), (signal.SIGTERM, True), (signal.SIGKILL, True)]
)
def test_when_python_is_stopped(stop: signal.Signals, linux: bool, tmp_path: Path) -> None:
    # A job that a shell runs in the background inherits an ignored SIGINT.
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + LONG_FIT
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script, str(linux)], cwd=tmp_path, env=env) as python:
        wait_for(lambda: busy_children(python.pid), 60)
        children = busy_children(python.pid)
        python.send_signal(stop)
    (child,) = children
    ended = wait_for(lambda: not status(child), 5)
    if not ended:
        os.kill(child, signal.SIGKILL)
    assert ended
    assert python.returncode == -stop
    assert os.listdir(tmp_path) == []
