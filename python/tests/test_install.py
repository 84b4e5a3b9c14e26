"""Each way to install, from the last commit into an empty environment, with no network."""

import hashlib
import os
import subprocess
import sys
import tarfile
import venv
import zipfile
from pathlib import Path
from site import getsitepackages

import pytest

from kernfit_build import python_version

FIT_AND_PREDICT = """
import sys
import kernfit

assert kernfit.__file__.startswith(sys.prefix)
X = [[i / 19] for i in range(20)]
print(kernfit.KernfitRegressor().fit(X, [x * x for (x,) in X]).predict([[0.5]])[0])
"""


def output(*argv: str | Path, **options: object) -> str:
    return subprocess.check_output(argv, text=True, **options).strip()


@pytest.fixture(scope="module")
def clone(checkout: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("clone")
    output("git", "clone", "-q", checkout, folder)
    output("git", "tag", "v99.1.0-rc.2", cwd=folder)
    return folder


def check_install(source: str | Path, folder: Path) -> None:
    venv.create(folder, symlinks=True)
    python = folder / "bin/python"
    output(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", "--no-deps", source)
    # The dependencies are borrowed, behind what was just installed.
    (site,) = folder.glob("lib/python*/site-packages")
    (site / "borrowed.pth").write_text("\n".join(getsitepackages()))
    assert (site / "kernfit/py.typed").exists()
    assert (site / "kernfit-99.1.0rc2.dist-info/licenses/LICENSE").exists()

    no_tools = {"cwd": folder, "env": os.environ | {"PATH": ""}}
    assert float(output(python, "-c", FIT_AND_PREDICT, **no_tools)) == pytest.approx(0.25, abs=0.01)
    assert "99.1.0" in output(folder / "bin/kernfit", "--version", **no_tools)


def test_the_wheel_of_a_release(clone: Path, tmp_path: Path) -> None:
    output(clone / "scripts/release", "v99.1.0-rc.2", "/".join(output("go", "env", "GOOS", "GOARCH").split()))
    (wheel,) = clone.glob("dist/*.whl")
    (checksums,) = clone.glob("dist/*checksums.txt")
    assert f"{hashlib.sha256(wheel.read_bytes()).hexdigest()}  {wheel.name}" in checksums.read_text()
    with zipfile.ZipFile(wheel) as archive:
        assert b"gonum" in archive.read("kernfit-99.1.0rc2.dist-info/licenses/THIRD_PARTY_LICENSES.txt")
    check_install(wheel, tmp_path)


def test_a_git_url(clone: Path, tmp_path: Path) -> None:
    check_install(f"git+{clone.as_uri()}", tmp_path)


def test_a_source_archive(clone: Path, tmp_path: Path) -> None:
    build = "import sys, kernfit_build; print(kernfit_build.build_sdist(sys.argv[1]))"
    archive = tmp_path / output(sys.executable, "-c", build, tmp_path, cwd=clone / "python/backend")
    with tarfile.open(archive) as content:
        assert "kernfit-99.1.0rc2/go.mod" in content.getnames()
    check_install(archive, tmp_path / "env")


@pytest.mark.parametrize(
    ("described", "version"),
    [
        ("v1.2.0", "1.2.0"),
        ("v1.2.0-beta.3", "1.2.0b3"),
        ("v1.2.0-3-gabc1234-dirty", "1.2.0+3.gabc1234.dirty"),
        ("1234567", "0+1234567"),
        ("0123456", "0+123456"),
        ("12a3456", "0+12a3456"),
    ],
)
def test_versions_follow_pep_440(described: str, version: str) -> None:
    assert python_version(described) == version
    assert python_version(version) == version
