from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from PIL import ImageColor

from data_package.joined import JoinedColumn
from data_package.maps.legend import COLOURS, OTHER, legend_of
from descriptions.model import Column

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "usual": np.eye(3),
    "no red": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "no green": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
}
XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
SRGB = np.array([ImageColor.getrgb(colour) for colour in (*COLOURS, OTHER)]) / 255
LINEAR = np.where(SRGB <= 0.04045, SRGB / 12.92, ((SRGB + 0.055) / 1.055) ** 2.4)


def test_every_colour_stands_out_from_white():
    assert (1.05 / (LINEAR @ XYZ[1] + 0.05)).min() >= 3


@pytest.mark.parametrize("vision", VISION)
def test_no_two_colours_merge(vision):
    seen = (LINEAR @ np.transpose(VISION[vision])).clip(0, 1)
    x, y, z = np.cbrt(seen @ XYZ.T / XYZ.sum(axis=1)).T
    lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
    assert min(np.linalg.norm(a - b) for a, b in combinations(lab, 2)) > 20


def classes(values, kind="float64", /, **fields):
    colour = JoinedColumn(
        Column(name="n", type=kind, **fields),
        pa.chunked_array([values], None if any(values) else kind),
    )
    legend = legend_of(colour)
    return dict(zip((each.label for each in legend.classes), legend.counts, strict=True))


def test_a_declared_range_gives_even_steps_that_say_where_an_end_belongs():
    assert classes([0, 20, 100, None], range=[0, 100]) == {
        "0 to under 20": 1, "20 to under 40": 1, "40 to under 60": 0, "60 to under 80": 0,
        "80 to 100": 1, "missing": 1,
    }  # fmt: skip


def test_a_range_far_wider_than_the_data_gives_way_to_equal_shares():
    assert list(classes(range(50), range=[0, 20_000]).values()) == [10, 10, 9, 10, 11]


def test_numbers_that_are_mostly_one_still_show_the_others():
    assert len(classes([0] * 990 + list(range(1, 11)))) == 5


def test_whole_numbers_get_whole_ends():
    assert list(classes(range(15), "int64", range=[0, 14]))[::4] == ["0 to 2", "12 to 14"]


def test_a_few_numbers_get_a_colour_each():
    assert classes([3, 1, 3], "int64", range=[1, 4]) == {"1": 1, "3": 2}


def test_declared_values_keep_their_order_whatever_the_data_holds():
    assert list(classes(["a"], "string", values={"z": "Z.", "a": "A."})) == ["z", "a"]


def test_many_categories_give_the_commonest():
    assert classes([*"aabbccddzzef"], "string") == dict.fromkeys("abcdz", 2) | {"other": 2}


@pytest.mark.parametrize(
    "values", [[None], [0.0], [1.0, np.inf], [-1.7e308, 1.7e308, 1, 2, 3, 4, -np.inf], []]
)
def test_every_row_has_a_class(values):
    assert sum(classes(values).values()) == len(values)
