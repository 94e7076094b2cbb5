from tests.weekly.weeks import either_store, publisher, report, week  # noqa: F401
