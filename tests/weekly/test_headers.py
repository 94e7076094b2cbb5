"""A record of a table of text is never reported as the names of its columns."""

from pathlib import Path

import pytest

from tests.weekly.weeks import found, noticed, watch

ROWS = "Hill,Ann\nFen,Bo\nLey,Cy\n"


@pytest.fixture
def second_week(week):
    def run(first, second):
        watch({"id": "a", "path": "a.csv"})
        for text in (first, second):
            Path("a.csv").write_text(text)
            report = week()
        return report

    return run


@pytest.mark.parametrize(
    ("first", "second"), [(f"farm,keeper\n{ROWS}", ROWS), (ROWS, f"Moor,Di\n{ROWS}")]
)
def test_the_last_version_shows_that_there_is_no_header(second_week, first, second):
    report = second_week(first, second)
    assert (found(report), noticed(report)) == ([], {"a": "unreadable"})
    assert "header_rows: 0" in report["notices"][0]["detail"]
    assert "Hill" not in str(report)


def test_a_header_with_all_new_names_is_a_change(second_week):
    report = second_week(f"farm,keeper\n{ROWS}", f"holding,owner\n{ROWS}")
    assert (len(found(report)), noticed(report)) == (1, {})
