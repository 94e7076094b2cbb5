"""A stale or damaged capture hides nothing that comes with it, or after it."""

import shutil

import pytest

from tests.weekly.weeks import cleared, csv, found, prices, put, watch

IN_CENTS = prices().assign(price=prices().price * 100)


def shifted(report):
    shifts = (s for finding in report["findings"] for s in finding["diff"]["value_shifts"])
    return {(shift["column"], shift.get("factor")) for shift in shifts}


@pytest.fixture
def then(week):
    watch({"id": "a", "path": "a.csv"})
    return lambda frame: put("a.csv", frame) or week()


@pytest.fixture
def published(publisher, week):
    def run(frame, day, path="/a.csv"):
        date = f"Mon, {day:02} Jun 2020 00:00:00 GMT"
        watch({"id": "a", "url": publisher.serve(path, csv(frame), Last_Modified=date)})
        return week()

    return run


@pytest.mark.parametrize("is_resolved", [False, True])
@pytest.mark.parametrize(
    "weeks",
    [
        [prices()[:0]],
        [prices()[:2], prices()[:0], prices()[:1]],
        [prices().assign(price=None)],
        [prices().assign(price=-999), prices(rows=62).assign(price=-999)],
        [prices().assign(litres=None), prices()[:0]],
        [prices().assign(price=None), prices()[:0]],
        [IN_CENTS[:2], prices()[:0]],
    ],
)
def test_a_change_after_damage_is_judged_against_the_last_whole_capture(
    weeks, is_resolved, then, ridescore
):
    for frame in (prices(), *weeks):
        assert bool(then(frame)["findings"]) or frame.equals(prices())
    if is_resolved:
        ridescore("drift", "resolve", "--resource", "a", "--as", "upstream")
    assert ("price", 100) in shifted(then(IN_CENTS))


def test_no_loss_is_forgotten_however_many_follow_it(then):
    whole = prices().assign(**{f"n{n}": prices(n).litres for n in range(1, 5)})
    then(whole)
    lost = ["price", "n1", "n2", "n3", "n4"]
    for count in range(1, 6):
        then(damaged := whole.assign(**dict.fromkeys(lost[:count])))
    assert ("price", 100) in shifted(then(damaged.assign(price=IN_CENTS.price)))


def test_damage_that_stays_is_one_finding_and_later_changes_are_their_own(then):
    then(prices())
    (first,) = then(prices().assign(litres=None))["findings"]
    assert then(prices(rows=65).assign(litres=None))["findings"] == [first]
    _, second = then(prices(rows=65).assign(litres=None, brand="x"))["findings"]
    assert second["change_classes"] == ["additive"]


def test_a_change_that_came_with_damage_is_not_told_again_when_that_is_mended(then):
    then(prices())
    first = then(prices().assign(price=None, brand="x"))["findings"]
    assert then(prices().assign(brand="x"))["findings"] == first


def test_a_column_that_was_renamed_while_empty_is_still_compared(then):
    for frame in (prices(), prices().assign(price=None)):
        then(frame)
    then(prices().assign(price=None).rename(columns={"price": "cost"}))
    assert ("cost", 100) in shifted(then(IN_CENTS.rename(columns={"price": "cost"})))


def test_a_column_that_returns_as_one_value_takes_nothing_back(then):
    then(prices())
    then(prices().drop(columns="price"))
    report = then(prices().assign(price=-999))
    assert (found(report), report["taken_back"]) == ([("a", "removal"), ("a", "semantic")], [])


def test_a_table_that_always_swings_grows_quiet_but_not_about_being_empty(then):
    for rows in (400, 60, 390, 50, 410):
        then(prices(rows=rows))
    assert then(prices(rows=55))["summary"]["actionable"] == 0
    assert found(then(prices()[:0]))[-1] == ("a", "volume")


def test_dates_that_are_older_but_advance_are_not_stale(published):
    published(prices(), 20)
    assert cleared(published(prices().drop(columns="fuel"), 1)) == {"G4": 1}
    assert found(published(prices(rows=62).drop(columns="fuel"), 2)) == [("a", "removal")]


def test_an_old_copy_that_stays_is_judged_in_its_third_run(published):
    published(prices(), 20)
    reports = [published(prices().drop(columns="fuel"), 1) for _ in range(4)]
    assert [len(report["findings"]) for report in reports] == [0, 0, 1, 1]
    assert published(prices(), 20)["findings"] == []


def test_a_moved_address_with_new_headers_and_units_is_the_same_resource(published):
    published(prices(), 1)
    report = published(IN_CENTS.rename(columns=str.upper), 2, "/moved.csv")
    assert (found(report), shifted(report)) == ([("a", "rename")], {("PRICE", 100)})


@pytest.mark.parametrize(
    ("case", "classes"),
    [("empty-week", ["volume", "type_change"]), ("g7-clears", ["removal", "semantic"])],
)
def test_field_cases(case, classes, shared_data, week):
    watch({"id": "a", "path": "a.csv"})
    for file in sorted((shared_data / "field-cases/drift" / case).iterdir()):
        shutil.copy(file, "a.csv")
        report = week()
    assert [change_class for _, change_class in found(report)] == classes
