"""The asset `drift_report`, which updates the baselines and reports."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import dagster as dg

from asset_checks import plain_failures
from drift.weekly.names import COVERAGE_CHECK, POLICY_CHECK, REPORT

if TYPE_CHECKING:
    from drift.weekly.scope import Scope


def report_asset(
    after: dg.AssetsDefinition,
    scope_of: "Callable[[dg.AssetExecutionContext], Scope]",
    resources: set[str],
    prefix: list[str],
) -> dg.AssetsDefinition:
    key = dg.AssetKey([*prefix, REPORT])

    @dg.asset(
        key=key,
        group_name="drift",
        kinds={"python"},
        deps=[after],
        check_specs=[
            dg.AssetCheckSpec(
                POLICY_CHECK,
                asset=key,
                description="No open finding is of a class on which the watch list warns or fails.",
                blocking=True,
            ),
            dg.AssetCheckSpec(
                COVERAGE_CHECK, asset=key, description="The last run read every table in full."
            ),
        ],
        io_manager_key="unstored",
        dagster_type=dg.Any,
        required_resource_keys=resources,
    )
    def drift_report(
        context: dg.AssetExecutionContext,
    ) -> Iterator[dg.Output[Any] | dg.AssetCheckResult]:
        """The changes that nothing on our side explains, open until someone resolves them.

        The numbers count the comparisons of the last weekly run. The legend explains the words.
        For one table, search the Catalog for its name, and open its Events tab.
        """
        from drift.weekly.links import Links
        from drift.weekly.report import report_run
        from drift.weekly.report_metadata import check_results, report_metadata
        from drift.weekly.report_text import send_report
        from drift.weekly.table_pages import observe_tables
        from drift.weekly.update import update_baselines

        links = Links.of_run(context.run, prefix)
        with plain_failures(context):
            scope = scope_of(context)
            report = send_report(report_run(scope, update_baselines(scope)))
            for warning in report.unsent:
                context.log.warning(warning)
            observe_tables(context.op_execution_context, scope, report, links)
        yield dg.Output(report, metadata=report_metadata(report, links))
        yield from check_results(report, links)

    return drift_report
