"""Scores the results of shot detectors against label files, and prints a Markdown table.

A cut matches a find of at most five frames that lies within two frames of it. A gradual transition
matches any find within two frames of it. Each find matches once. A result holds the shots.json of
`shots`, or the transnet.csv of examples/transnet.
"""

import argparse
import csv
import json
from collections import Counter
from itertools import groupby
from pathlib import Path

from sources import GRADUAL_KINDS, IGNORE, Event, events_of, film_of

TOLERANCE = 2
Span = tuple[int, int]


def finds_in(result: Path) -> list[Span]:
    if (result / "shots.json").exists():
        transitions = json.loads((result / "shots.json").read_text())["transitions"]
        return [(each["first"], each["last"]) for each in transitions]
    rows = csv.DictReader((result / "transnet.csv").read_text().splitlines())
    runs = groupby(enumerate(rows, 1), lambda row: float(row[1]["transition"]) > 0.5)
    frames = [[frame for frame, _ in run] for is_transition, run in runs if is_transition]
    return [(run[0], run[-1]) for run in frames]


def touches(span: Span, event: Event, slack: int = TOLERANCE) -> bool:
    return span[0] <= event.last + slack and span[1] >= event.first - slack


def tally(events: list[Event], finds: list[Span]) -> tuple[Counter[str], list[Event]]:
    """Returns the counts of labels and finds, and the errors."""
    counts: Counter[str] = Counter()
    free, errors = list(finds), []
    graduals = [event for event in events if event.kind in GRADUAL_KINDS]
    cuts = [event for event in events if event.kind not in (*GRADUAL_KINDS, IGNORE)]
    for family, labels in ("cuts", cuts), ("graduals", graduals):
        for event in labels:
            near = [
                s
                for s in free
                if touches(s, event) and (family != "cuts" or s[1] - s[0] <= 2 * TOLERANCE)
            ]
            counts.update([family, event.kind])
            if near:
                free.remove(min(near, key=lambda span: abs(span[0] - event.first)))
                counts.update([f"{family} found", f"{event.kind} found"])
            else:
                errors.append(event._replace(kind=f"missed {event.kind}"))
    for span in free:
        if not any(event.kind == IGNORE and touches(span, event, 0) for event in events):
            counts["false"] += 1
            counts["false cuts"] += not any(touches(span, event) for event in graduals)
            errors.append(Event(*span, "false"))
    return counts, errors


def f1(found: int, false: int, real: int) -> str:
    return f"{2 * found / max(found + false + real, 1):.3f}"


def column_of(counts: Counter[str], kinds: list[str]) -> dict[str, str]:
    found, real = (counts[f"cuts{end}"] + counts[f"graduals{end}"] for end in (" found", ""))
    return {
        "F1, all": f1(found, counts["false"], real),
        "F1, cuts": f1(counts["cuts found"], counts["false cuts"], counts["cuts"]),
        "False": str(counts["false"]),
    } | {f"Found of {counts[kind]}: {kind}": str(counts[f"{kind} found"]) for kind in kinds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, nargs="+", help="the label files")
    parser.add_argument("--results", type=Path, default=Path("results"))
    parser.add_argument(
        "--names", nargs="+", default=["shots"], help="the results' names, one for each detector"
    )
    parser.add_argument("--errors", action="store_true", help="list each error")
    options = parser.parse_args()
    events = {film_of(file).name: events_of(file) for file in options.labels}
    kinds = sorted({event.kind for each in events.values() for event in each} - {IGNORE})
    columns = []
    for name in options.names:
        total: Counter[str] = Counter()
        for film, labels in events.items():
            counts, errors = tally(labels, finds_in(options.results / f"{film}.{name}"))
            total += counts
            for error in errors if options.errors else []:
                print(f"{name}: {film}: {error.kind} at {error.first} to {error.last}")
        columns.append(column_of(total, kinds))
    print("| |", " | ".join(options.names), "|\n" + "|---" * (len(columns) + 1) + "|")
    for row in columns[0]:
        print("|", " | ".join([row, *(column[row] for column in columns)]), "|")


if __name__ == "__main__":
    main()
