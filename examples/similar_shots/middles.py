"""Marks the middle frame of each shot, for similar.yaml."""

from typing import Any

import headrace
import numpy as np


def list_middles(shots: headrace.Batch) -> dict[str, list[str]]:
    """Returns a table of one cell, which the pipeline passes to `mark_middles` as its argument."""
    middles = (shots["first"].numpy() + shots["last"].numpy()) // 2
    return {"argument": [f"middles='{' '.join(map(str, middles))}'"]}


def mark_middles(frames: headrace.Batch, middles: str) -> dict[str, Any]:
    """Returns whether each frame's number is among `middles`."""
    return {"middle": np.isin(frames.numbers, np.array(middles.split(), np.int64))}
