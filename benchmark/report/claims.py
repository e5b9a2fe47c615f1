"""The questions that the papers raise, each answered by paired tests on the same eyes."""

from collections.abc import Iterator

import pandas as pd

from benchmark import statistics
from benchmark.registry import DEPTH, METHODS
from benchmark.results import ROW

ALPHA = 0.05
OWN = "How do the added methods compare?"
# Each pair is (the method that is claimed to be better, the one that it is held against).
CLAIMS = {
    "Do the methods beat the floors?": [
        *((name, "mean-depth") for name in ("coupled-dictionary", "fcn-pd-l2")),
        *((name, "mean-shape") for name in ("dictionary-mrf", "driunet")),
    ],
    "Does the dictionary beat its cues?": [
        ("coupled-dictionary", "shading"),
        ("coupled-dictionary", "chromaticity"),
    ],
    "Does deep beat classical?": [
        ("fcn-pd-l2", "coupled-dictionary"),
        ("fcn-mrf", "dictionary-mrf"),
        ("depth-driunet", "dictionary-mrf"),
        ("pd-driunet", "dictionary-mrf"),
    ],
    "Does pseudo-depth pre-training beat denoising, or none?": [
        ("fcn-pd-l2", "fcn-da-l2"),
        ("fcn-pd-l2", "fcn-scratch-l2"),
    ],
    "Does the loss matter?": [("fcn-pd-l2", "fcn-pd-l1"), ("fcn-pd-l2", "fcn-pd-berhu")],
    "Do DRI blocks beat residual ones?": [
        ("driunet", "resunet"),
        ("depth-driunet", "depth-resunet"),
    ],
    "Does an estimated guide help?": [("depth-driunet", "driunet"), ("depth-resunet", "resunet")],
    "Does a pseudo-depth guide help?": [("pd-driunet", "driunet")],
    "Does measured depth help?": [("stereo-driunet", "driunet"), ("stereo-mrf", "dictionary-mrf")],
    "Does the CRF help?": [("driunet-crf", "driunet")],
    "Does cupdepth beat both papers?": [
        ("cupdepth", name)
        for name in ("coupled-dictionary", "fcn-pd-l2", "dictionary-mrf", "pd-driunet")
    ],
    "How much of a difference is chance?": [(f"driunet+seed{n}", "driunet") for n in (1, 2)],
}
_COLUMNS = [
    "question",
    "dataset",
    "protocol",
    "metric",
    "first",
    "second",
    "gain",
    "low",
    "high",
    "p",
]


def headline_metric(task: str, eyes: pd.DataFrame) -> str:
    """The metric that methods are ranked and tested on. More is better."""
    if task == DEPTH:
        return "corr"
    return "cup_dice" if "cup_dice" in eyes and eyes["cup_dice"].notna().any() else "disc_dice"


def _pairs(methods: list[str]) -> Iterator[tuple[str, str, str]]:
    for question, pairs in CLAIMS.items():
        yield from ((question, *pair) for pair in pairs if set(pair) <= set(methods))
    own = [name for name in methods if name.partition("+seed")[0] not in METHODS]
    for index, name in enumerate(own):
        yield from ((OWN, name, other) for other in methods if other not in own[: index + 1])


def paired_tests(scores: pd.DataFrame) -> pd.DataFrame:
    """One row for each pair in each table, with p-values corrected over all of them together."""
    rows = []
    for (task, dataset, protocol), eyes in scores.groupby(ROW[:3]):
        metric = headline_metric(str(task), eyes)
        table = eyes.pivot(index="eye", columns="method", values=metric)
        for question, first, second in _pairs(list(table.columns)):
            if len(gains := (table[first] - table[second]).dropna().to_numpy()):
                interval, p = statistics.mean_interval(gains), statistics.paired_p(gains)
                rows.append((question, dataset, protocol, metric, first, second, *interval, p))
    tests = pd.DataFrame(rows, columns=_COLUMNS)
    tests["p"] = statistics.holm(tests["p"].to_numpy(float))
    tests["verdict"] = [
        "no clear difference" if p >= ALPHA else "better" if gain > 0 else "worse"
        for gain, p in zip(tests["gain"], tests["p"], strict=True)
    ]
    return tests


def answers(tests: pd.DataFrame) -> dict[str, str]:
    """For each question that could be tested, how its comparisons came out."""
    found = {}
    for question in (*CLAIMS, OWN):
        asked = tests[tests["question"] == question]
        if len(asked):
            counts = asked["verdict"].value_counts()
            parts = [
                f"{verdict} in {counts[verdict]}"
                for verdict in ("better", "worse", "no clear difference")
                if verdict in counts
            ]
            span = f"{asked['gain'].min():+.3f}" + f" to {asked['gain'].max():+.3f}" * (
                len(asked) > 1
            )
            found[question] = f"{', '.join(parts).capitalize()} of {len(asked)} ({span})."
    return found
