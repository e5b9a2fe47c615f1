"""A user's data set: `images/`, any of `masks/`, `disc/`, `cup/` and `depth/`, and a table."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmark.datasets import masks
from benchmark.datasets.files import LabelFiles
from benchmark.datasets.metadata import read_table
from benchmark.datasets.naming import LABEL_SUFFIXES, by_key
from benchmark.datasets.rasters import on_photo, read_depth
from benchmark.folders import walk
from onh.errors import InputError
from onh.eye import Eye
from onh.geometry import Layer
from onh.images import SUFFIXES
from onh.photo import ImageFile, Photo
from onh.storage import Store

LABEL_FOLDERS = ("masks", "disc", "cup", "depth")


@dataclass(frozen=True)
class MaskFiles(LabelFiles):
    """One file with disc and cup, or with `apart` a disc's file and maybe a cup's."""

    apart: bool = False

    def read(self, photo: Photo, strict: bool = True) -> dict[str, Layer]:
        first, second = (*self.paths, None)[:2]
        assert first
        found = (
            masks.read_apart(first, second, strict)
            if self.apart
            else masks.read_joint(first, strict)
        )
        if strict and not found[0].any():
            raise InputError(f"{first}: is blank, so it shows no disc")
        return {
            name: on_photo(mask, photo, first)
            for name, mask in zip(("disc", "cup"), found, strict=True)
        }

    def digest(self) -> str:
        return f"{super().digest()} {self.apart}"


class DepthFile(LabelFiles):
    def read(self, photo: Photo) -> dict[str, Layer]:
        return {"depth": on_photo(read_depth(self.paths[0]), photo, self.paths[0])}


def subfolders(folder: Path) -> dict[str, Path]:
    """A folder's folders by their names in lower case."""
    return {path.name.lower(): path for path in sorted(folder.iterdir()) if path.is_dir()}


def label_files(folder: Path) -> list[Path]:
    return [path for path in walk(folder) if path.suffix.lower() in LABEL_SUFFIXES]


def mask_files(files: dict[str, dict[str, Path]], key: str) -> MaskFiles | None:
    """An eye's masks, from the files of each label folder by key."""
    if key in files.get("masks", {}):
        return MaskFiles((files["masks"][key],))
    if key not in files.get("disc", {}):
        return None
    paths = tuple(files[kind][key] for kind in ("disc", "cup") if key in files.get(kind, {}))
    return MaskFiles(paths, apart=True)


def read(folder: Path, name: str, store: Store | None) -> list[Eye]:
    """The eyes of a folder. Every file is checked, and one error lists all that is wrong."""
    parts = subfolders(folder)
    problems: list[str] = []
    pictures = (path for path in walk(parts["images"]) if path.suffix.lower() in SUFFIXES)
    photos = by_key(pictures, (), problems)
    files = {
        kind: by_key(label_files(parts[kind]), photos, problems)
        for kind in LABEL_FOLDERS
        if kind in parts
    }
    if "masks" in files and files.keys() & {"disc", "cup"}:
        problems.append(f"{folder}: has both masks/ and disc/ or cup/; keep one of the two forms")
    elif "cup" in files and "disc" not in files:
        problems.append(f"{folder}: has cup/ but no disc/")
    for kind, found in files.items():
        problems += [
            f"{path}: no photograph has this id" for k, path in found.items() if k not in photos
        ]
        problems += [
            f"{path}: has no file in {kind}/" for k, path in photos.items() if k not in found
        ]

    tables = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in (".csv", ".tsv", ".xlsx")
        and not path.name.startswith((".", "~$"))
    ]
    table = read_table(tables[0], photos, problems) if len(tables) == 1 else {}
    if len(tables) > 1:
        problems.append(
            f"{folder}: has several tables ({', '.join(t.name for t in tables)}); keep one"
        )
    elif tables:
        problems += [
            f"{p}: has no row in {tables[0].name}" for k, p in photos.items() if k not in table
        ]

    eyes, any_cup = [], False
    for key, path in photos.items():
        depth = files.get("depth", {}).get(key)
        eye = Eye(
            name,
            path.stem,
            Photo(ImageFile(path), store),
            mask_files(files, key),
            surface=DepthFile((depth,)) if depth else None,
            **table.get(key, {}),
        )
        try:
            any_cup |= _check(eye)
        except InputError as error:
            problems.append(str(error))
        eyes.append(eye)
    if problems:
        count = f"{len(problems)} problem{'s' * (len(problems) > 1)}"
        raise InputError("\n  ".join([f"{folder} has {count}:", *problems]))
    # Where no mask shows a cup, cups were not drawn. Otherwise an eye without one has none.
    return eyes if any_cup else [replace(eye, has_cup=False) for eye in eyes]


def _check(eye: Eye) -> bool:
    """Read all of an eye's files, and say whether it shows a cup."""
    if not all(eye.photo.shape) or (eye.has("depth") and not np.isfinite(eye.depth.values).any()):
        raise InputError(f"{eye.name}: its depth map has no valid pixel")
    return eye.has("disc") and bool((eye.cup.values > 0.5).any())
