import runpy
import shutil

import dagster as dg
import pytest

from tests.checkout import ROOT, replace_in


@pytest.mark.parametrize(("tallest", "failing"), [(60, []), (20, ["range"])])
def test_another_project_gets_a_descriptions_metadata_and_checks(tmp_path, tallest, failing):
    folder = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    replace_in(folder / "trees.yaml", "60", str(tallest))
    example = runpy.run_path(folder / "trees.py")

    result = dg.materialize([example["trees"], example["checks"]])
    evaluations = result.get_asset_check_evaluations()
    assert len(evaluations) == 8
    assert [each.check_name for each in evaluations if not each.passed] == failing
    height = example["trees"].get_asset_spec().metadata["dagster/column_schema"].columns[1]
    assert height.tags == {"unit": "m"}
