"""Files that are either whole or absent, and a cache of arrays built on them."""

import hashlib
import json
import os
import uuid
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onh.errors import InputError

Array = NDArray[Any]
Arrays = dict[str, Array]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once the block has written it whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def key_of(*parts: object) -> str:
    """A short hash of JSON values that is the same on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def file_digest(path: Path) -> str:
    """A short hash of a file's bytes."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:24]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


@dataclass(frozen=True)
class Store:
    """Named arrays on disk. Several processes may share one; a damaged entry is computed again."""

    folder: Path

    def fetch(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """The arrays kept under `key`, computed and kept first if they are not there."""
        path = self.folder / key[:2] / f"{key}.npz"
        try:
            with path.open("rb") as file:
                return dict(np.load(file))
        except (OSError, EOFError, ValueError, zipfile.BadZipFile):
            pass
        arrays = compute()
        with atomic(path) as partial, partial.open("wb") as out:
            np.savez(out, allow_pickle=False, **arrays)
        return arrays
