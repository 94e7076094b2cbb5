"""What makes a column a category, and which of its labels may be kept in the clear."""

import json

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from table_io import Hashes

MOST_LABELS = 50
ROWS_PER_LABEL = 5
_LONGEST_LABEL = 60
_LABEL_BYTES = 1200


def is_category(distinct: int, filled: int) -> bool:
    return 0 < distinct <= MOST_LABELS and filled >= ROWS_PER_LABEL * distinct


def labels_to_keep(values: pa.Array, hashes: Hashes, counts: NDArray[np.int64]) -> dict[str, int]:
    """Return the commonest labels and their hashes. A rare one may be a name, and is left out."""
    if not is_category(len(values), int(counts.sum())):
        return {}
    labels, room = {}, _LABEL_BYTES
    for i in np.argsort(-counts, kind="stable"):
        label = values[i].as_py()
        if counts[i] >= ROWS_PER_LABEL and len(label) <= _LONGEST_LABEL and "@" not in label:
            room -= len(json.dumps({label: int(hashes[i])}))
            if room < 0:
                break
            labels[label] = int(hashes[i])
    return labels
