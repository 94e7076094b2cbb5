"""Fit the rename signals' weights, and score drift with each owner's pairs left out of the fit.

python -m benchmarks.drift_scores FOLDER...   # each with a cases.json of labelled pairs
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from msgspec.structs import replace

from benchmarks.drift_pairs import Pair, read_pairs, table_of
from drift.cascade import classify_change
from drift.diff import WholeTables, diff_snapshots, rename_signals
from drift.differences.signals import WEIGHTS
from drift.gates import DriftContext
from drift.snapshot import SchemaSnapshot

RIDGE = 0.1
"""The ridge penalty, which keeps a weight finite when its signal is never wrong."""
PLANTED = 0.2
"""The weight of a planted example, where a real one has 1."""
NEWTON_STEPS = 20

Versions = tuple[SchemaSnapshot, SchemaSnapshot, Mapping[str, str]]
"""Two snapshots, and the renames between them."""


class Example(NamedTuple):
    owner: str
    signals: list[float]
    is_rename: bool
    weight: float


def examples_in(pairs: list[Pair]) -> list[Example]:
    random = np.random.default_rng(0)
    examples = []
    for pair in pairs:
        real = [((*pair.snapshots, pair.renames), 1.0)]
        for (before, after, renames), weight in real + [
            (v, PLANTED) for v in planted(pair, random)
        ]:
            for (old, new), signals in rename_signals(before, after)[1].items():
                if old not in pair.undecided:
                    is_rename = renames.get(as_labelled(old)) == as_labelled(new)
                    row = [signals[name] for name in WEIGHTS]
                    examples.append(Example(pair.owner, row, is_rename, weight))
    return examples


def planted(pair: Pair, random: np.random.Generator) -> Iterator[Versions]:
    """Yield two cases that are rare among real pairs: a column that was moved and given an
    unrelated name, and one whose position was taken by another column."""
    before, after = pair.snapshots
    shared = [name for name in before.by_name if name in after.by_name]
    if not pair.is_refresh or len(shared) < 3:
        return
    one, other = (after.by_name[name] for name in random.choice(shared, 2, replace=False))
    moved = (*(c for c in after.columns if c is not one), replace(one, name="?"))
    yield before, replace(after, columns=moved), {one.name: "?"}
    earlier = tuple(c for c in before.columns if c.name != other.name)
    later = tuple(other if c is one else c for c in after.columns if c is not other)
    yield replace(before, columns=earlier), replace(after, columns=later), {}


def fit_weights(examples: list[Example]) -> dict[str, float]:
    """Fit the signals' weights by logistic regression."""
    _, signals, truth, counts = map(np.array, zip(*examples, strict=True))
    ridge = RIDGE * np.array([name != "base" for name in WEIGHTS])
    weights = np.zeros(len(WEIGHTS))
    for _ in range(NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-signals @ weights))
        slope = signals.T @ (counts * (chance - truth)) + ridge * weights
        curvature = (signals.T * counts * chance * (1 - chance)) @ signals + np.diag(ridge)
        weights -= np.linalg.solve(curvature, slope)
    return dict(zip(WEIGHTS, weights.round(1).tolist(), strict=True))


def as_labelled(name: str) -> str:
    return re.sub(r"^unnamed_\d+$", "", name)


def score(pair: Pair) -> Counter[str]:
    before, after = pair.snapshots
    diff = diff_snapshots(
        before, after, tables=WholeTables(table_of(pair.before), table_of(pair.after))
    )
    verdict = classify_change(before, after, DriftContext(diff=diff))
    right = (verdict.change_class or verdict.verdict) in pair.right_answers
    true = set(pair.renames.items())
    claimed, hinted = (
        {(as_labelled(match.before), as_labelled(match.after)) for match in matches}
        for matches in (verdict.diff.renamed_candidates, verdict.diff.rename_hints)
    )
    semantic = pair.right_answers[0] == "semantic"
    return Counter(
        changes=not pair.is_refresh,
        classes_right=right and not pair.is_refresh,
        semantic=semantic,
        semantic_found=semantic and right,
        refreshes=pair.is_refresh,
        false_alarms=pair.is_refresh and not right,
        renames=len(true),
        renames_found=len(claimed & true),
        renames_wrong=len(claimed - true),
        hints_right=len(hinted & true),
        hints_wrong=len(hinted - true),
    )


def left_out_scores(pairs: list[Pair], examples: list[Example]) -> Counter[str]:
    total: Counter[str] = Counter()
    for owner in {pair.owner for pair in pairs}:
        with patch.dict(WEIGHTS, fit_weights([each for each in examples if each.owner != owner])):
            for pair in (pair for pair in pairs if pair.owner == owner):
                total.update(score(pair))
    return total


def main() -> None:
    pairs = read_pairs(map(Path, sys.argv[1:]))
    examples = examples_in(pairs)
    print(f"WEIGHTS = {fit_weights(examples)}")
    print(f"{len(pairs)} pairs, each of {len({pair.owner for pair in pairs})} owners left out:")
    for name, count in left_out_scores(pairs, examples).items():
        print(f"  {name}: {count:d}")


if __name__ == "__main__":
    main()
