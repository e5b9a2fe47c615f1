import cv2
import numpy as np
import pytest
from PIL import Image

from benchmark.datasets import phantom
from benchmark.measuring import Measurer
from tests.commands import command, summary_in
from tests.synthetic import labels_of


@pytest.fixture(params=[100, 1000, 5000])
def photos(request, data, tmp_path, benchmark):
    """A folder of links to the full-size 3072 x 2048 JPEGs."""
    originals = sorted(data.resolve().glob("originals/origa_*0.jpg"))
    (tmp_path / "photos").mkdir()
    for number in range(request.param):
        (tmp_path / "photos" / f"{number}.jpg").symlink_to(originals[number % len(originals)])
    benchmark.group = f"measure {request.param} photographs"
    return sorted((tmp_path / "photos").iterdir())


def test_baseline_imread(once, photos):
    assert once(lambda: {cv2.imread(str(path)).shape for path in photos}) == {(2048, 3072, 3)}


def test_measure(whole_command, photos, tmp_path):
    assert " 0 failed" in whole_command("measure", photos[0].parent, "--out", tmp_path / "out")


@pytest.mark.benchmark(group="one photograph")
def test_cold_start(whole_command, data, tmp_path):
    photo = data.resolve() / "originals" / "origa_100.jpg"
    assert " 0 failed" in whole_command("measure", photo, "--out", tmp_path / "out")


@pytest.mark.benchmark(group="one photograph")
def test_python_api(benchmark, data):
    assert benchmark(Measurer(), data / "originals" / "origa_100.jpg").vcdr


@pytest.mark.benchmark(group="one photograph")
def test_baseline_one_imread(benchmark, data):
    assert benchmark(cv2.imread, str(data / "originals" / "origa_100.jpg")).any()


@pytest.mark.benchmark(group="score")
@pytest.mark.parametrize("count", [300, 3000])
def test_score(whole_command, tmp_path, count):
    data, eye = tmp_path / "mine", phantom.render(0)
    for name, values in (("images", eye.rgb), ("masks", labels_of(eye))):
        (data / name).mkdir(parents=True)
        for number in range(count):
            moved = np.roll(values, divmod(number, 60), (0, 1))
            Image.fromarray(moved).save(
                data / name / f"{number}.{'jpg' if name == 'images' else 'png'}"
            )
    where = "--data", data, "--out", tmp_path / "out", "--cache", tmp_path / "cache"
    whole_command("score", data / "masks", "--dataset", "mine", *where)
    assert summary_in(tmp_path / "out")["mean"]["segmentation", "masks", "cup_dice"] == 1


@pytest.mark.benchmark(group="start-up")
def test_help(whole_command):
    assert "measure" in whole_command("--help")


@pytest.mark.benchmark(group="start-up")
def test_a_cached_run(whole_command, tmp_path):
    words = (
        "run",
        "depth",
        "--methods",
        "fcn-scratch-l2",
        "--protocol",
        "holdout",
        "--out",
        tmp_path,
    )
    command(*words)
    assert "fcn-scratch-l2" in whole_command(*words)
