from tests.weekly.weeks import found, prices, put, watch


def test_a_history_moves_to_postgresql_once_and_carries_on_there(
    week, report, ridescore, postgres_url, monkeypatch
):
    watch({"id": "prices", "path": "prices.csv"})
    for table in (prices(), prices().drop(columns="fuel")):
        put("prices.csv", table)
        week()
    before = report()
    assert found(before) == [("prices", "removal")]
    assert ridescore("drift", "migrate").exit_code == 2

    monkeypatch.setenv("RIDESCORE_DRIFT_DATABASE", postgres_url)
    assert "2 captures" in ridescore("drift", "migrate").stdout
    assert report() == before

    put("prices.csv", prices())
    assert week()["taken_back"] == [before["findings"][0]["id"]]
    assert "No drift history to copy" in ridescore("drift", "migrate").stdout
    assert report()["findings"] == []
