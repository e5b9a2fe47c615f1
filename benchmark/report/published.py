"""Other people's figures, from `published.csv`, beside ours."""

from pathlib import Path

import pandas as pd

from benchmark.registry import METHODS
from benchmark.report.tables import Table, number
from benchmark.results import ROW

_KEY = [*ROW[1:], "metric"]
_SHOWN = ["source", "method", "protocol", "metric", "value"]


def beside(summary: pd.DataFrame) -> list[Table]:
    """A table for each data set, with the figures for which this run has a counterpart.

    That is the same method's figure, or the shipped model's for a method that we do not have.
    """
    ours = summary.set_index(_KEY)["mean"].to_dict()
    figures = pd.read_csv(Path(__file__).with_name("published.csv"), dtype=str, na_filter=False)
    rows: dict[str, list[list[str]]] = {}
    for figure in figures.sort_values(["dataset", *_SHOWN]).to_dict("records"):
        dataset, protocol, method, metric = (figure[name] for name in _KEY)
        notes = [figure["note"]]
        if method not in METHODS:
            method = "cupdepth-shipped"
            notes.append(f"ours is {method}")
        if dataset == "inspire" and (dataset, protocol, method, metric) not in ours:
            dataset = "rimone"
            notes.append("other data, not comparable: ours is RIM-ONE's stereo depth")
        if (value := ours.get((dataset, protocol, method, metric))) is not None:
            cells = [
                *(figure[name] for name in _SHOWN),
                number(metric, value),
                "; ".join(filter(None, notes)),
            ]
            rows.setdefault(figure["dataset"], []).append(cells)
    header = [*_SHOWN[:-1], "published", "ours", "differences"]
    return [Table(f"Published on {dataset}", header, found) for dataset, found in rows.items()]
