"""Every Execute, Materialize and Re-execute, on sound and on spoiled data, through GraphQL."""

import re

import pytest

from tests.projects.buttons import ui_of
from tests.projects.conftest import MONTHS
from tests.snapshots import ROADS, edit_rows

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

IN_PROCESS = {"execution": {"config": {"in_process": {}}}}
PACKAGE_CHECK = "data_package:fit_to_publish"


def press_everything(ui, red=frozenset(), sound_partitions=()):
    """Each button must give a result for each of its checks, and fail only those in `red`."""
    for button in ui.buttons:
        outcome = ui.press(button)
        checks = {key.to_user_string() for key in button.checks}
        assert button.checks <= {each.asset_check_key for each in outcome.results}, button.label
        is_sound = button.partition in sound_partitions
        assert outcome.red_checks == (set() if is_sound else checks & red), button.label
        is_withheld = PACKAGE_CHECK in checks & red and not button.label.startswith("Execute")
        assert outcome.failed_steps == ({"data_package"} if is_withheld else set()), button.label
        assert all(each.description for each in outcome.results if not each.passed), button.label

        # Re-executing one check that passed adds nothing to re-executing all of its asset's.
        if outcome.red_checks or not re.fullmatch(r"Execute \S+", button.label):
            assert ui.re_execute(outcome, "ALL_STEPS") == outcome, button.label
        if outcome.failed_steps:
            again = ui.re_execute(outcome, "FROM_FAILURE")
            assert again.failed_steps == outcome.failed_steps, button.label
            assert PACKAGE_CHECK in again.red_checks, button.label


@pytest.mark.parametrize("is_spoiled", [False, True])
def test_every_button_of_an_example(parks, is_spoiled):
    red = {"inspections:types", "inspections:range", PACKAGE_CHECK} if is_spoiled else set()
    if is_spoiled:
        parks.edit("survey/inspections-2026-02.csv", "plane,6.8", "plane,6.8m")
        parks.edit("survey/inspections-2026-02.csv", "lime,15.8", "lime,158")
    parks.launch("sites")  # which inspections references, and does not depend on
    with ui_of("definitions", IN_PROCESS) as ui:
        assert {"Execute all inspections", "Launch weekly_drift"} <= {b.label for b in ui.buttons}
        press_everything(ui, red, sound_partitions=MONTHS[:1])


@pytest.mark.parametrize("is_spoiled", [False, True])
def test_every_button_of_ridescore(city, is_spoiled):
    red = {"road_segment:range", PACKAGE_CHECK} if is_spoiled else set()
    if is_spoiled:
        edit_rows(city, ROADS, lambda row: row | {"TOTALTRAVELLANES": 40})
    with ui_of("ridescore_assets.definitions") as ui:
        assert {f"Execute {PACKAGE_CHECK}", "Launch build"} <= {b.label for b in ui.buttons}
        press_everything(ui, red)


def test_execute_all_checks_each_partition_that_has_data(parks):
    with ui_of("definitions", IN_PROCESS) as ui:

        def execute_all():
            outcome = ui.press(ui.button("Execute all inspections"))
            assert not outcome.failed_steps
            failed = {
                (each.check_name, each.partition) for each in outcome.results if not each.passed
            }
            return {each.partition for each in outcome.results}, failed

        parks.launch("sites")
        parks.launch("inspections", MONTHS[0])
        assert execute_all() == ({None, MONTHS[0]}, set())
        parks.edit("survey/inspections-2026-01.csv", "101,", "101,X")
        parks.build()
        failed = {("references", None), ("references", MONTHS[0])}
        assert execute_all() == ({None, *MONTHS}, failed)
