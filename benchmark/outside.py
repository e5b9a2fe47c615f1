"""`score`: another tool's masks or depth maps, scored exactly as a built-in method's."""

import csv
import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmark import registry, splits
from benchmark.datasets import Catalogue, own
from benchmark.datasets.naming import by_key, id_key
from benchmark.datasets.rasters import read_depth, read_raster
from benchmark.fits import Fit, Workspace
from benchmark.planning import LABEL
from benchmark.profile import Experiment
from benchmark.registry import DEPTH, SEGMENTATION
from benchmark.results import Results, environment
from benchmark.spreadsheet import from_text
from benchmark.trials import score_eye
from onh import progress
from onh.errors import InputError, NotFoundError
from onh.eye import Eye
from onh.geometry import Crop, Layer
from onh.method import Prediction
from onh.photo import Photo, path_of

_FLOOR_EYES = 500
"""Enough for a mean; more would only make scoring a large set slower."""


class PredictionFolder:
    """Files named after their photographs, loose or in `masks/`, `disc/`, `cup/` and `depth/`."""

    def __init__(self, folder: Path, eyes: Sequence[Eye], task: str | None) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
        parts = {
            name: path for name, path in own.subfolders(folder).items() if name in own.LABEL_FOLDERS
        }
        if not parts:
            is_depth = task == DEPTH or (
                task is None and (folder.name.lower() == "depth" or not eyes[0].has("disc"))
            )
            parts = {"depth" if is_depth else "masks": folder}
        # A file may carry the eye's id or its photograph's name.
        self.keys = {
            eye.name: id_key((path_of(eye.photo) or Path(f"{eye.id}.png")).name) for eye in eyes
        }
        problems: list[str] = []
        known = set(self.keys.values())
        self.files = {
            kind: by_key(own.label_files(path), known, problems) for kind, path in parts.items()
        }
        if problems:
            raise InputError(
                "\n  ".join([f"{folder} has several predictions for one eye:", *problems])
            )
        self.windows = _depth_windows(folder)
        if not any(known & files.keys() for files in self.files.values()):
            raise InputError(
                f"{folder}: no file is named after an eye of the data set, such as {eyes[0].id}.png"
            )

    @property
    def tasks(self) -> list[str]:
        offered = {DEPTH: {"depth"}, SEGMENTATION: {"masks", "disc"}}
        return [task for task, kinds in offered.items() if kinds & self.files.keys()]

    def predict(self, task: str, eye: Eye) -> Prediction:
        key = self.keys[eye.name]
        if task == DEPTH and (path := self.files["depth"].get(key)):
            if window := self.windows.get(path):
                return Prediction(depth=window.place(read_raster(path)))
            depth = read_depth(path)
            if not np.isclose(np.divide(*depth.shape), np.divide(*eye.photo.shape), rtol=0.02):
                raise InputError(f"{path}: its proportions are not those of the whole photograph")
            return Prediction(depth=Layer.whole(depth, eye.photo.shape))
        if task == SEGMENTATION and (masks := own.mask_files(self.files, key)):
            return Prediction(**masks.read(eye.photo, strict=False))
        raise NotFoundError("no prediction")


def _depth_windows(folder: Path) -> dict[Path, Crop]:
    """Where the depth maps of a folder that `measure` wrote lie on their photographs."""
    table = folder / "measurements.csv"
    if not table.exists():
        return {}
    with table.open(encoding="utf-8-sig", newline="") as file:
        return {
            folder / from_text(row["depth"]): Crop(
                float(row["depth_x_px"]), float(row["depth_y_px"]), float(row["depth_side_px"])
            )
            for row in csv.DictReader(file)
            if row.get("depth_side_px")
        }


def score(
    folder: Path,
    catalogue: Catalogue,
    dataset: str,
    results: Results,
    name: str,
    task: str | None,
    cache: Path,
) -> None:
    """Add the predictions' scores on the test split, or on all eyes if there is none.

    In a folder that holds a hold-out run on this data set, they are scored on that run's eyes.
    """
    if name in registry.METHODS:
        raise InputError(f"{name!r} is a built-in method's name; choose another with --name")
    eyes = catalogue.eyes(dataset)
    predictions, fold = PredictionFolder(folder, eyes, task), splits.holdout(eyes)
    train, test = (fold.train or fold.test, fold.test or fold.train)
    protocol = "holdout" if fold.test else "5fold" if results.split(dataset, "5fold") else "all"
    if used := results.split(dataset, protocol):
        train, test = (tuple(eye for eye in side if eye.id in used) for side in (train, test))
    tasks = [
        t for t in predictions.tasks if task in (None, t) and any(e.has(LABEL[t]) for e in test)
    ]
    if not tasks:
        raise InputError(
            f"{dataset} has no labels to score {' or '.join(predictions.tasks)} against"
        )
    for task in tasks:
        entry = registry.METHODS[registry.FLOORS[task]]
        labelled = splits.sample([e for e in train if e.has(LABEL[task])], _FLOOR_EYES, 0)
        fit = Fit(registry.FLOORS[task], entry, registry.version_of(entry), {}, 0, labelled)
        floor, rows = _Lazy(fit, Workspace(cache)), []
        scored = [eye for eye in test if eye.has(LABEL[task])]
        for done, eye in enumerate(scored, 1):
            row, _ = score_eye(task, eye, functools.partial(predictions.predict, task, eye), floor)
            rows.append(
                row
                | {"job": "outside", "trained_on": "not known", "fit_s": None, "predict_s": None}
            )
            progress.report(done, len(scored))
        results.save_scores(Experiment(task, dataset, protocol, name), [rows])
    results.record = environment() | results.record
    results.save_record()


class _Lazy:
    """A floor that is fitted only if an eye is lost or a mean depth map is needed."""

    def __init__(self, fit: Fit, workspace: Workspace) -> None:
        self._obtain = functools.cache(lambda: fit.obtain(workspace).method)

    def predict(self, photo: Photo) -> Prediction:
        return self._obtain().predict(photo)
