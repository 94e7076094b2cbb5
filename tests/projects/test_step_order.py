"""Where `blocking` splits a step whose checks read two of its assets, as dbt's tests do."""

import dagster as dg
import pytest

from asset_checks.blocking import StepOrder


@pytest.mark.parametrize(
    ("parents", "steps"),
    [
        ({}, ["abc"]),
        ({"c": "x"}, ["abc"]),
        ({"a": "b"}, ["b", "ac"]),
        ({"b": "a"}, ["ac", "b"]),
    ],
)
def test_they_share_a_step_unless_one_is_made_from_the_other(parents, steps):
    @dg.multi_asset(
        specs=[dg.AssetSpec(n, deps=list(parents.get(n, "")), skippable=True) for n in "abc"],
        check_specs=[dg.AssetCheckSpec(n, asset="a", additional_deps=[n]) for n in "bc"],
        can_subset=True,
    )
    def models(): ...

    blocking = list(map(dg.AssetKey, "abcx"))
    parts = StepOrder([models], blocking, dict.fromkeys(blocking, ())).split(models)
    assert ["".join(sorted(key.path[0] for key in part.keys)) for part in parts] == steps
