"""The build backend (PEP 517 and 660): a wheel is the package, and the command that Go builds.

It needs only the standard library, so pip has nothing to fetch for a build. As a program,

    kernfit_build.py VERSION OS/ARCH FOLDER OUT

adds the licences of other people's code to FOLDER, and writes into OUT the wheel for the command there.
"""

import base64
import email
import hashlib
import io
import os
import platform
import re
import shutil
import stat
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "python" / "src"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
COMMAND_FOLDER = "kernfit/bin"
NOTICES = "THIRD_PARTY_LICENSES.txt"
MANIFEST = "SOURCES.txt"  # lists an sdist's files, as git does a checkout's

# The command is linked statically, so it suits any C library. Go 1.26 needs macOS 12.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux2014_x86_64.manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux2014_aarch64.manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}

# Words that may follow a version's numbers, as PEP 440 spells them.
STAGES = {"alpha": "a", "a": "a", "beta": "b", "b": "b", "rc": "rc", "pre": "rc", "dev": ".dev", "post": ".post"}
VERSION = re.compile(
    rf"""
    (?P<numbers> v?\d+(?:\.\d+)++ | v\d+ | 0 )
    (?: [-.]? (?P<stage> {"|".join(STAGES)} ) (?: [-.]? (?P<count> \d+ ) (?! \d*-g[0-9a-f] ) )? )?
    (?P<other> [-_.] [^+]*? )??
    (?P<local> (?: -\d+-g[0-9a-f]+ )? (?: -dirty )? (?: \+.* )? )  # what git describe adds, or a build's label
    """,
    re.VERBOSE,
)


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    version = source_version()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build_command(version, folder)
        licences = [ROOT / "LICENSE", write_notices(folder, host_target())]
        return write_wheel(Path(wheel_directory), version, host_tag(), package_files(folder), licences)


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    version = source_version()
    build_command(version, SOURCE / COMMAND_FOLDER)
    files = {"kernfit.pth": os.fsencode(SOURCE) + b"\n"}
    return write_wheel(Path(wheel_directory), version, host_tag(), files, [ROOT / "LICENSE"])


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    version = python_version(source_version())
    stem, names = f"kernfit-{version}", source_files()
    with tarfile.open(Path(sdist_directory, f"{stem}.tar.gz"), "w:gz") as archive:
        for name in names:
            archive.add(ROOT / name, f"{stem}/{name}")
        for name, content in {"PKG-INFO": metadata(version), MANIFEST: lines(*names)}.items():
            entry = tarfile.TarInfo(f"{stem}/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return f"{stem}.tar.gz"


def git(*args: str) -> str | None:
    """Returns None if this is no checkout, or git is missing or will not read it."""
    if not (ROOT / ".git").exists() or shutil.which("git") is None:
        return None
    result = subprocess.run(["git", *args], cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8")
    return result.stdout if result.returncode == 0 else None


def source_files() -> list[str]:
    """Lists the project's own files. Whatever else is in the folder may be private."""
    if (ROOT / MANIFEST).exists():
        names = (ROOT / MANIFEST).read_text("utf-8").splitlines()
    elif tracked := git("ls-files", "-z"):
        names = tracked.split("\0")[:-1]
    else:
        sys.exit("kernfit: an sdist holds the files that git tracks, so it needs git and a checkout; a wheel does not")
    return [name for name in names if (ROOT / name).exists()]


def source_version() -> str:
    if (ROOT / "PKG-INFO").exists():
        return str(email.message_from_bytes((ROOT / "PKG-INFO").read_bytes())["Version"])
    return (git("describe", "--tags", "--always", "--dirty") or "unknown").strip()


def python_version(version: str) -> str:
    """Spells a version as PEP 440 does. What has no place there becomes a local label, as in 1.2.0+3.gabc1234."""
    release, rest = "0", version.lower()
    if match := VERSION.fullmatch(rest):
        parts = match.groupdict("")
        release, rest = parts["numbers"].removeprefix("v"), parts["other"] + parts["local"]
        if parts["stage"]:
            release += f"{STAGES[parts['stage']]}{int(parts['count'] or 0)}"
        elif parts["other"]:  # such as -nightly, which comes before the release too
            release += ".dev0"
    label = ".".join(str(int(word)) if word.isdigit() else word for word in re.findall(r"[a-z0-9]+", rest))
    return f"{release}+{label}" if label else release


def host_target() -> str:
    """Returns the OS/ARCH to build for, or "/" to leave both to Go. A Mac runs programs for either processor."""
    if not sysconfig.get_platform().startswith("macosx"):
        return "/"
    machine = sysconfig.get_platform().rpartition("-")[2]
    if machine not in ("arm64", "x86_64"):  # a universal Python
        machine = platform.machine()
    return "darwin/arm64" if machine == "arm64" else "darwin/amd64"


def host_tag() -> str:
    """On macOS, Python's own platform names the release that it was built on, which is not a valid tag."""
    return PLATFORM_TAGS.get(host_target(), re.sub(r"[-.]", "_", sysconfig.get_platform()))


def go(target: str, *args: str) -> str:
    program = shutil.which("go")
    if program is None:
        sys.exit("kernfit: building from source needs Go on PATH; install Go, or install a release's wheel")
    system, processor = target.split("/")
    env = os.environ | {"CGO_ENABLED": "0", "GOOS": system, "GOARCH": processor}
    return subprocess.check_output([program, *args], cwd=ROOT, env=env, encoding="utf-8")


def build_command(version: str, folder: Path) -> None:
    flags = ["-trimpath", "-buildvcs=false", "-ldflags", f"-s -w -X main.version={version}"]
    go(host_target(), "build", *flags, "-o", f"{folder}{os.sep}", "./cmd/kernfit")


def write_notices(folder: Path, target: str) -> Path:
    """Gathers the licences of Go and of each module in the command, with those that a module keeps in a folder."""
    template = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}"
    listed = go(target, "list", "-buildvcs=false", "-deps", "-f", template, "./cmd/kernfit").splitlines()
    text = b""
    for line in [f"Go {go(target, 'env', 'GOROOT').strip()}", *sorted(set(listed) - {""})]:
        module, _, root = line.partition(" ")
        for path in sorted(path for path in Path(root).glob("*") if re.search("(?i)licen[cs]e|^notice", path.name)):
            for file in sorted(path.iterdir()) if path.is_dir() else [path]:
                text += lines("", f"== {module}: {file.relative_to(root).as_posix()}", "") + file.read_bytes()
    (folder / NOTICES).write_bytes(text)
    return folder / NOTICES


def package_files(command_folder: Path) -> dict[str, bytes]:
    sources = [*sorted(SOURCE.glob("kernfit/*.py")), SOURCE / "kernfit" / "py.typed"]
    (command,) = command_folder.glob("kernfit*")
    files = {path.relative_to(SOURCE).as_posix(): path.read_bytes() for path in sources}
    return files | {f"{COMMAND_FOLDER}/{command.name}": command.read_bytes()}


def lines(*texts: str) -> bytes:
    return "".join(f"{text}\n" for text in texts).encode()


def metadata(version: str) -> bytes:
    fields = [
        "Metadata-Version: 2.4",
        f"Name: {PROJECT['name']}",
        f"Version: {version}",
        f"Summary: {PROJECT['description']}",
        f"License-Expression: {PROJECT['license']}",
        f"Requires-Python: {PROJECT['requires-python']}",
        *(f"Requires-Dist: {need}" for need in PROJECT["dependencies"]),
    ]
    for extra, needs in PROJECT["optional-dependencies"].items():
        fields += [f"Provides-Extra: {extra}", *(f'Requires-Dist: {need}; extra == "{extra}"' for need in needs)]
    return lines(*fields)


def write_wheel(out: Path, version: str, platform_tag: str, files: dict[str, bytes], licences: list[Path]) -> str:
    version = python_version(version)
    info = f"kernfit-{version}.dist-info"
    tags = [f"Tag: py3-none-{tag}" for tag in platform_tag.split(".")]
    scripts = [f"{name} = {function}" for name, function in PROJECT["scripts"].items()]
    files = files | {f"{info}/licenses/{path.name}": path.read_bytes() for path in licences}
    files[f"{info}/METADATA"] = metadata(version) + lines(*(f"License-File: {path.name}" for path in licences))
    files[f"{info}/WHEEL"] = lines("Wheel-Version: 1.0", "Generator: kernfit_build", "Root-Is-Purelib: false", *tags)
    files[f"{info}/entry_points.txt"] = lines("[console_scripts]", *scripts)
    record = [f"{path},sha256={digest(content)},{len(content)}" for path, content in files.items()]
    files[f"{info}/RECORD"] = lines(*record, f"{info}/RECORD,,")

    name = f"kernfit-{version}-py3-none-{platform_tag}.whl"
    with zipfile.ZipFile(out / name, "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            mode = 0o755 if path.startswith(COMMAND_FOLDER) else 0o644
            entry.external_attr = (stat.S_IFREG | mode) << 16  # where zip files keep a Unix mode
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return name


def digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()


def main(version: str, target: str, folder: str, out: str) -> None:
    licences = [ROOT / "LICENSE", write_notices(Path(folder), target)]
    if target not in PLATFORM_TAGS:
        print(f"no wheel for {target}: there, pip builds from source", file=sys.stderr)
        return
    write_wheel(Path(out), version, PLATFORM_TAGS[target], package_files(Path(folder)), licences)


if __name__ == "__main__":
    main(*sys.argv[1:])
