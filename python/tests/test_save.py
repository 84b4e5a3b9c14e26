import os
import resource
from pathlib import Path

import numpy as np
import pytest

from kernfit import KernfitRegressor


@pytest.fixture(scope="module")
def model() -> KernfitRegressor:
    X = np.linspace(0, 1, 20)[:, None]
    return KernfitRegressor("se").fit(X, X[:, 0] ** 2)


def test_a_failed_write_leaves_the_earlier_file(model: KernfitRegressor, tmp_path: Path) -> None:
    path = tmp_path / "model.json"
    path.write_text("earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError) as caught:
            model.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]
    assert caught.value.filename == str(path)


@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_links_and_permissions_are_kept(model: KernfitRegressor, mode: int, tmp_path: Path) -> None:
    path, link = tmp_path / "model.json", tmp_path / "latest.json"
    path.write_text("earlier")
    path.chmod(mode)
    link.symlink_to(path.name)
    model.save(link)
    assert link.is_symlink()
    assert path.read_bytes() == model.model_
    assert path.stat().st_mode & 0o777 == mode


def test_a_pipe_is_written_to(model: KernfitRegressor) -> None:
    read_end, write_end = os.pipe()
    model.save(f"/dev/fd/{write_end}")
    os.close(write_end)
    with open(read_end, "rb") as pipe:
        assert pipe.read() == model.model_
