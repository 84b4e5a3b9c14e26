"""Writes a file whole, or not at all."""

import errno
import os
import secrets
import stat
from pathlib import Path


def replace(path: Path, content: bytes) -> None:
    """Leaves an earlier file as it was if the write fails. Otherwise it keeps its permissions, and links to it."""
    exists = path.exists()
    if exists and not path.is_file():  # a pipe or a device cannot be replaced
        path.write_bytes(content)
        return
    if exists and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    target = path.resolve()
    mode = stat.S_IMODE(target.stat().st_mode) if exists else 0o666
    pending = target.with_name(f".kernfit-{secrets.token_hex(8)}")
    try:
        with open(pending, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if exists:
            pending.chmod(mode)  # which the umask may have narrowed
        pending.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        pending.unlink(missing_ok=True)
