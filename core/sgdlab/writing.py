"""Writing a file so that it holds either all of the new content or all of the old."""

import os
import secrets
import shutil
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """A symbolic link stays, and its target changes."""
    if not _is_replaceable(path):
        path.write_bytes(content)
        return
    target = path.resolve()
    draft = _beside(target)
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # a full disk may only say so now
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def try_writing(path: Path) -> None:
    """Raises the OSError that writing would, and changes nothing."""
    if path.is_file() or path.is_dir():
        path.open("a").close()  # renaming would replace even a read-only file
    if _is_replaceable(path):
        (trial := _beside(path.resolve())).touch(exist_ok=False)
        trial.unlink()


def _is_replaceable(path: Path) -> bool:
    """A pipe or a device can only be written to."""
    return path.is_file() or not path.exists()


def _beside(path: Path) -> Path:
    return path.with_name(f".sgdlab-{secrets.token_hex(8)}")
