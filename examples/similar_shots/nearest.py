"""Finds the most similar shots in a collection from their embeddings, for similar.yaml."""

from typing import Any

import headrace
import numpy as np

BLOCK = 256  # Comparing this many shots at a time keeps the memory linear in their number.


def nearest(shots: headrace.Batch, count: int) -> dict[str, Any]:
    """Returns `count` rows for each shot, which name its most similar shots, best first."""
    count = min(count, len(shots) - 1)
    columns = [shots[name].numpy() for name in shots if name.startswith("embedding_")]
    vectors = np.stack(columns, axis=1, dtype=np.float32)
    matches = np.empty((len(shots), count), np.int64)
    similarities = np.empty((len(shots), count), np.float32)
    for first in range(0, len(shots), BLOCK):
        for shot, cosines in enumerate(vectors[first : first + BLOCK] @ vectors.T, first):
            cosines[shot] = -np.inf  # A shot is not its own match.
            best = np.argpartition(-cosines, count)[:count]
            matches[shot] = best[np.argsort(-cosines[best])]
            similarities[shot] = cosines[matches[shot]]
    places = {name: np.asarray(shots[name]) for name in ("input", "frame", "time")}
    return {
        **{name: column.repeat(count) for name, column in places.items()},
        **{f"similar_{name}": column[matches.ravel()] for name, column in places.items()},
        "similarity": similarities.ravel(),
    }
