"""A run's folder: per-eye scores, splits and the record of the run. Reports rest on these alone."""

import json
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from benchmark.profile import Experiment
from benchmark.splits import Fold, apart
from benchmark.spreadsheet import as_text, from_text
from benchmark.workers import core_count
from onh.errors import InputError
from onh.eye import Eye
from onh.storage import key_of, write_text

FORMAT = 1
ROW = ["task", "dataset", "protocol", "method"]
_TEXT = [*ROW, "eye", "lost", "job", "trained_on"]
_PACKAGES = (
    "cupdepth",
    "numpy",
    "scipy",
    "scikit-learn",
    "opencv-python-headless",
    "spams-bin",
    "torch",
    "timm",
    "onnxruntime",
)


def file_name(*parts: str) -> str:
    """A name that is safe on any file system, whatever users called their data and methods."""
    return ".".join(quote(part, safe="+").replace(".", "%2E") for part in parts)


def write_csv(path: Path, table: pd.DataFrame) -> None:
    table = table.copy()
    for column in table.columns.intersection(_TEXT):
        table[column] = table[column].fillna("").astype(str).map(as_text)
    write_text(path, table.to_csv(index=False, lineterminator="\n"))


def _read_csv(path: Path) -> pd.DataFrame:
    """Every cell as text, so that the ids "007" and "NA" survive."""
    table = pd.read_csv(path, dtype=str, na_filter=False, encoding="utf-8-sig")
    for column in table.columns.intersection(_TEXT):
        table[column] = table[column].map(from_text)
    return table


def _read_scores(path: Path) -> pd.DataFrame:
    try:
        cells = _read_csv(path)
        table = pd.DataFrame(
            {
                name: column
                if name in _TEXT
                else [float(cell or "nan") for cell in column.tolist()]
                for name, column in cells.items()
            }
        )
        if table[_TEXT].empty or (table["job"] == "").any():
            raise ValueError("a row is cut short")
    except (ValueError, KeyError) as error:
        raise InputError(f"{path}: not a table of scores as run writes it ({error})") from error
    return table


def environment() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    processor = next(names, platform.processor() or platform.machine())
    return {
        "hardware": f"{processor}, {core_count()} cores, {platform.system()}",
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES},
    }


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.any_failure = False
        """In this run. The record also keeps those of earlier runs into the same folder."""
        self.record: dict[str, Any] = {
            "format": FORMAT,
            "skipped": {},
            "failed": {},
            "settings": {},
            "data": {},
        }
        path = folder / "run.json"
        if path.exists():
            try:
                self.record |= json.loads(path.read_text(encoding="utf-8"))
            except ValueError as error:
                raise InputError(f"{path}: damaged ({error})") from error
            if self.record["format"] > FORMAT:
                raise InputError(f"{path}: written by a newer cupdepth; please upgrade")
        elif (folder / "README.md").exists() and not (folder / "scores").is_dir():
            raise InputError(f"{folder}: its README.md is not a report's; choose another --out")

    def claim(self, **identity: object) -> None:
        """Refuse to mix scores whose splits or sizes differ."""
        for name, value in identity.items():
            if self.record.get(name, value) != value:
                held = f"holds a run with {name} {self.record[name]}, not {value}"
                raise InputError(f"{self.folder}: {held}; choose another --out")
        self.record |= identity

    def save_record(self) -> None:
        write_text(
            self.folder / "run.json", json.dumps(self.record, indent=1, sort_keys=True) + "\n"
        )

    def _path(self, experiment: Experiment) -> Path:
        name = file_name(experiment.task, experiment.dataset, experiment.protocol, experiment.row)
        return self.folder / "scores" / f"{name}.csv"

    def finished(self, experiment: Experiment) -> dict[str, list[dict[str, Any]]]:
        """The rows that this folder already holds for an experiment, by their job."""
        try:
            table = _read_scores(self._path(experiment)).drop(columns=[*ROW, "fold"])
        except (OSError, InputError):
            return {}
        return {str(job): rows.to_dict("records") for job, rows in table.groupby("job")}  # type: ignore[misc]

    def save_scores(
        self, experiment: Experiment, folds: Iterable[Sequence[dict[str, Any]]]
    ) -> None:
        names = experiment.task, experiment.dataset, experiment.protocol, experiment.row
        head = dict(zip(ROW, names, strict=True))
        rows = [head | {"fold": n} | row for n, fold in enumerate(folds) for row in fold]
        write_csv(self._path(experiment), pd.DataFrame(rows).astype({"glaucoma": "Int64"}))
        for kind in ("failed", "skipped"):
            self.record[kind].pop(str(experiment), None)

    def save_failure(self, experiment: Experiment, cause: str) -> None:
        self.record["failed"][str(experiment)], self.any_failure = cause, True
        self.save_record()

    def save_split(self, dataset: str, protocol: str, folds: Sequence[Fold]) -> None:
        """One line an eye, with the fold that tests it; it trains in all the others."""
        tested = {eye.id: number for number, fold in enumerate(folds) for eye in fold.test}
        ids = sorted(tested.keys() | {eye.id for eye in folds[0].train})
        table = pd.DataFrame(
            {"eye": ids, "tested_in_fold": pd.array([tested.get(i) for i in ids], "Int64")}
        )
        write_csv(self._split_path(dataset, protocol), table)

    def _split_path(self, dataset: str, protocol: str) -> Path:
        return self.folder / "splits" / f"{file_name(dataset, protocol)}.csv"

    def folds(self, dataset: str, protocol: str, eyes: Sequence[Eye]) -> list[Fold]:
        """The folds that `save_split` wrote; none if this folder has no such run."""
        path = self._split_path(dataset, protocol)
        if not path.exists():
            return []
        table = _read_csv(path)
        fold_of = dict(zip(table["eye"], table["tested_in_fold"], strict=True))
        used = [eye for eye in eyes if eye.id in fold_of]
        numbers = sorted(set(fold_of.values()) - {""}, key=int)
        return [apart(used, [eye for eye in used if fold_of[eye.id] == n]) for n in numbers]

    def retire_other_data(self, eyes: Sequence[Eye]) -> None:
        """If a data set has changed, move its older scores to `outdated/`, out of the report."""
        dataset, digest = eyes[0].dataset, key_of([(eye.digest, eye.split) for eye in eyes])
        before, name = self.record["data"].get(dataset, digest), file_name(dataset)
        if before != digest:
            kept = self.folder / "outdated" / before
            for pattern in (f"scores/*.{name}.*.*.csv", f"splits/{name}.*.csv"):
                for path in self.folder.glob(pattern):
                    kept.mkdir(parents=True, exist_ok=True)
                    path.replace(kept / path.name)
            print(f"{dataset} has changed, so its earlier scores are now in {kept}.")
        self.record["data"][dataset] = digest

    def scores(self) -> pd.DataFrame:
        """Every eye's scores, without the older ones of an experiment that has since failed."""
        tables = [_read_scores(path) for path in sorted(self.folder.glob("scores/*.csv"))]
        tables = [t for t in tables if " ".join(t[ROW].iloc[0]) not in self.record["failed"]]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_TEXT)
