"""The smallest sizes at which every method still runs."""

from benchmark.profile import Profile

CLASSES = {
    "Chromaticity": {"levels": 3, "pixels": 300},
    "CoupledDictionary": {
        "words": 3,
        "atoms": 12,
        "patches": 200,
        "iterations": 2,
        "batch": 50,
        "stride": 8,
    },
    "Superpixel": {"segments": 100},
    "Fcn": {
        "size": 16,
        "width": 4,
        "levels": 2,
        "steps": 25,
        "fine_tuning": 0.2,
        "batch": 4,
        "rate": 0.05,
    },
    "DepthNetwork": {"steps": 3},
    "DenoisingPretraining": {"steps": 3},
    "CupDepth": {
        "encoder": "test_resnet",
        "pretrained": False,
        "size": 64,
        "width": 4,
        "steps": 25,
        "batch": 4,
        "rate": 0.05,
    },
}
TINY = Profile("tiny", [{"protocols": ["holdout"]}], CLASSES, eyes=4)
