"""Each way to install, from the last commit into an empty environment, with no network."""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import venv
import zipfile
from itertools import pairwise
from pathlib import Path
from site import getsitepackages

import pytest
from packaging.tags import mac_platforms
from packaging.version import Version

from kernfit_build import host_tag, python_version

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
    notices = (site / "kernfit-99.1.0rc2.dist-info/licenses/THIRD_PARTY_LICENSES.txt").read_bytes()
    gonum = Path(output("go", "list", "-m", "-f", "{{.Dir}}", "gonum.org/v1/gonum", cwd=Path(__file__).parent))
    for licence in [gonum / "LICENSE", *(gonum / "THIRD_PARTY_LICENSES").iterdir()]:
        assert licence.read_bytes() in notices, licence.name

    no_tools = {"cwd": folder, "env": os.environ | {"PATH": ""}}
    assert float(output(python, "-c", FIT_AND_PREDICT, **no_tools)) == pytest.approx(0.25, abs=0.01)
    assert "99.1.0" in output(folder / "bin/kernfit", "--version", **no_tools)


def test_the_wheel_of_a_release(clone: Path, tmp_path: Path) -> None:
    output(clone / "scripts/release", "v99.1.0-rc.2", "/".join(output("go", "env", "GOOS", "GOARCH").split()))
    (wheel,) = clone.glob("dist/*.whl")
    (checksums,) = clone.glob("dist/*checksums.txt")
    assert f"{hashlib.sha256(wheel.read_bytes()).hexdigest()}  {wheel.name}" in checksums.read_text()
    (command,) = clone.glob("dist/*.tar.gz")
    with zipfile.ZipFile(wheel) as zipped, tarfile.open(command) as archive:
        notices = archive.extractfile(f"{command.name.removesuffix('.tar.gz')}/THIRD_PARTY_LICENSES.txt").read()
        assert notices == zipped.read("kernfit-99.1.0rc2.dist-info/licenses/THIRD_PARTY_LICENSES.txt")
    check_install(wheel, tmp_path)


def test_a_git_url(clone: Path, tmp_path: Path) -> None:
    check_install(f"git+{clone.as_uri()}", tmp_path)


def build(kind: str, source: Path, out: Path, **options: object) -> Path:
    script = f"import sys, kernfit_build; print(kernfit_build.build_{kind}(sys.argv[1]))"
    return out / output(sys.executable, "-c", script, out, cwd=source / "python/backend", **options)


def test_a_source_archive_made_from_another(clone: Path, tmp_path: Path) -> None:
    with tarfile.open(build("sdist", clone, tmp_path)) as first:
        names = first.getnames()
        first.extractall(tmp_path, filter="data")
    assert "kernfit-99.1.0rc2/go.mod" in names
    (tmp_path / "kernfit-99.1.0rc2/private.csv").touch()
    archive = build("sdist", tmp_path / "kernfit-99.1.0rc2", tmp_path)
    with tarfile.open(archive) as second:
        assert second.getnames() == names
    check_install(archive, tmp_path / "env")


def test_a_checkout_with_no_git_program(clone: Path, tmp_path: Path) -> None:
    (tmp_path / "go").symlink_to(shutil.which("go"))
    only_go = os.environ | {"PATH": str(tmp_path)}
    assert build("wheel", clone, tmp_path, env=only_go).name.startswith("kernfit-0+unknown-")
    with pytest.raises(subprocess.CalledProcessError) as caught:
        build("sdist", clone, tmp_path, env=only_go, stderr=subprocess.PIPE)
    assert caught.value.stderr.startswith("kernfit: an sdist")


@pytest.mark.parametrize(
    ("python", "machine"),
    [
        ("macosx-14.5-arm64", "arm64"),
        ("macosx-10.13-universal2", "arm64"),
        ("macosx-10.13-universal2", "x86_64"),
        ("macosx-13.2-x86_64", "x86_64"),
    ],
)
def test_installers_accept_the_tag_on_macos(python: str, machine: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("sysconfig.get_platform", lambda: python)
    monkeypatch.setattr("platform.machine", lambda: machine)
    assert host_tag() in mac_platforms((14, 5), machine)
    assert host_tag().endswith(machine)
    assert host_tag() not in mac_platforms((11, 0), machine)  # where Go does not run


def test_versions_keep_their_order() -> None:
    tags = "v1 v1.1.9 v1.2.0-nightly v1.2.0-alpha v1.2.0-rc v1.2.0-rc-3-gabc1234 v1.2.0-RC1 v1.2.0 v1.2.0-3-gabc1234"
    for earlier, later in pairwise(tags.split()):
        assert Version(python_version(earlier)) < Version(python_version(later))


@pytest.mark.parametrize(
    ("described", "version"),
    [
        ("v1.2.0", "1.2.0"),
        ("v1.2.0-beta.3", "1.2.0b3"),
        ("v1.2.0-3-gabc1234-dirty", "1.2.0+3.gabc1234.dirty"),
        ("v1.2.0-dirty", "1.2.0+dirty"),
        ("v1.2.0-rc", "1.2.0rc0"),
        ("v1.2.0-rc-12", "1.2.0rc12"),
        ("v1.2.0-rc-12-gabc1234", "1.2.0rc0+12.gabc1234"),
        ("v1.2.0-rc.2-12-gabc1234", "1.2.0rc2+12.gabc1234"),
        ("v1.2.0-backport", "1.2.0.dev0+backport"),
        ("v1.2.0+build.5", "1.2.0+build.5"),
        ("1234567", "0+1234567"),
        ("0123456", "0+123456"),
        ("12a3456", "0+12a3456"),
    ],
)
def test_versions_follow_pep_440(described: str, version: str) -> None:
    assert python_version(described) == version
    assert python_version(version) == version
