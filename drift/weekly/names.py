"""The names under which Dagster shows the report, its checks and the job that resolves."""

REPORT, RESOLVE_JOB = "drift_report", "resolve_findings"
POLICY_CHECK, COVERAGE_CHECK = "open_findings_are_within_policy", "every_resource_was_seen"
