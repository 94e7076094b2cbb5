from tests.weekly.weeks import publisher, report, week  # noqa: F401
