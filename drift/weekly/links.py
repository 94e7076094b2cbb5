"""The addresses in Dagster's UI that a report links to."""

import json
from dataclasses import dataclass
from typing import Self, get_args
from urllib.parse import quote

import dagster as dg

from drift.changes import Resolution
from drift.store.records import Finding
from drift.weekly.names import REPORT, RESOLVE_JOB
from ridescore_core import markdown_text

_TABLES = "watched"
"""The prefix of the asset keys under which tables are observed."""


@dataclass(frozen=True)
class Links:
    prefix: list[str]
    """The weekly job's name, if it has one."""
    location: str | None
    """The code location, which a run that a command started does not know."""

    @classmethod
    def of_run(cls, run: dg.DagsterRun, prefix: list[str]) -> Self:
        origin = run.remote_job_origin
        place = origin.repository_origin.code_location_origin if origin else None
        return cls(prefix, place.location_name if place else None)

    def table_key(self, resource: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, _TABLES, *resource.split("/")])

    @property
    def all_tables(self) -> str:
        return f"/assets/{'/'.join([*self.prefix, _TABLES])}?view=folder"

    @property
    def how_to_resolve(self) -> str:
        launchpad = f"the launchpad of the job {self._job}"
        return (
            f"Follow a Resolve link, or open {launchpad}."
            if self.location
            else f"Open {launchpad}."
        )

    def to_table(self, resource: str, text: str) -> str:
        """Return a Markdown link to a table's events, since Dagster's overview shows none."""
        path = "/".join(quote(part, safe="") for part in self.table_key(resource).path)
        return f"[{markdown_text(text)}](/assets/{path}?view=events)"

    def of_finding(self, finding: Finding) -> list[str]:
        """Return links to the form that resolves or reopens a finding, and to its table."""
        table = self.to_table(finding.resource, "Table")
        is_final = finding.closure and finding.closure.outcome not in get_args(Resolution)
        if is_final or not self.location:
            return [table]
        action = "reopen" if finding.closure else "resolve"
        fields = [f"# {finding.resource}: {', '.join(finding.classes)}", f'ids: ["{finding.id}"]']
        if not finding.closure:
            fields += [f"resource: {json.dumps(finding.resource, ensure_ascii=False)}"]
            fields += ["# upstream (the publisher changed it), ours or noise", "outcome: ''"]
        step = "__".join([*self.prefix, REPORT])
        form = f"ops:\n  {step}:\n    config:\n      {action}:\n"
        form += "".join(f"        {field}\n" for field in [*fields, "note: ''"])
        job = f"/locations/{quote(self.location, safe='')}/jobs/{self._job}"
        return [f"[{action.title()}]({job}/playground/setup?config={quote(form, safe='')})", table]

    @property
    def _job(self) -> str:
        return "_".join([*self.prefix, RESOLVE_JOB])
