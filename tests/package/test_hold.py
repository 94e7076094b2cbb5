"""A refresh that looks damaged waits for a person."""

import pyarrow as pa
import pytest

from data_package.refusals import Held
from data_package.verifier import verify
from tests.package.town import column, files_of


@pytest.fixture
def trees(town):
    def plant(count):
        data = {"tree": pa.array(range(count)), "height": [1.0 + n % 7 for n in range(count)]}
        columns = column("tree", "int64"), column("height", "float64")
        town.add_dataset("trees", data, *columns, key=["tree"])

    plant(1000)
    town.attempt()
    return plant


def held(town, accept=None):
    with pytest.raises(Held) as raised:
        town.attempt(accept)
    return raised.value


def test_an_ordinary_refresh_passes_with_nothing_accepted(town, trees):
    trees(990)
    published = town.attempt()
    assert (published.version, published.descriptor.accepted) == ("1.1.0", None)


def test_a_held_package_can_be_inspected_and_is_no_part_of_the_site(town, trees):
    before = files_of(town.packages)
    trees(100)
    error = held(town)
    assert "trees: 1,000 rows became 100" in error.hold.reasons[0]
    assert files_of(town.packages) == before
    inspected = verify(error.path)
    assert (inspected.descriptor.version, inspected.datasets["trees"].row_count) == ("draft", 100)
    assert held(town).hold == error.hold


def test_accepting_releases_exactly_that_content_and_is_recorded(town, trees):
    trees(100)
    first = held(town)
    trees(101)
    second = held(town, first.hold.id)
    assert f"{first.hold.id} was accepted, but this content is not that" in str(second)
    assert (first.path.exists(), second.path.exists()) == (False, True)

    published = town.attempt(second.hold.id)
    assert (published.version, verify(published.path).descriptor.accepted) == ("1.1.0", second.hold)
    assert not second.path.exists()
    assert not town.attempt().written


def test_a_held_package_is_not_loaded_over_a_version(town, trees, load):
    load()
    trees(100)
    assert "a draft never replaces" in load(held(town).path, status=1)
