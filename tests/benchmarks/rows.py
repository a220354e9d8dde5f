"""Defines the scoreboard's rows, with their figures and targets, and formats them as Markdown."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

HEADINGS = "Job", "Headrace", "Peer", "Ratio", "Share of the ceiling", "Target", "Missed"
NOTHING = "–"


def rounded(value: float) -> str:
    """Formats a number with three significant digits, or as a whole number if it has more."""
    decimals = 2 - math.floor(math.log10(value)) if value > 0 else 0
    return f"{value:,.{max(decimals, 0)}f}"


def power_of_two(count: int) -> str:
    """Formats a power of two like 2²⁰, and any other count in full."""
    if count.bit_count() != 1:
        return f"{count:,}"
    return "2" + str(count.bit_length() - 1).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


@dataclass(frozen=True)
class Time:
    seconds: float

    @property
    def speed(self) -> float:
        return 1 / self.seconds

    def __str__(self) -> str:
        if self.seconds >= 0.1:
            return f"{rounded(self.seconds)} s"
        if self.seconds >= 1e-4:
            return f"{rounded(1e3 * self.seconds)} ms"
        return f"{rounded(1e6 * self.seconds)} µs"


@dataclass(frozen=True)
class Rate:
    speed: float
    unit: str

    def __str__(self) -> str:
        return f"{rounded(self.speed)} {self.unit}"


Figure = Time | Rate


@dataclass(frozen=True)
class Beside:
    """A peer or a ceiling that a row is compared with, in that row's unit.

    `figure` is None if the peer is not installed.
    """

    name: str
    figure: Figure | None


@dataclass(frozen=True)
class Target:
    """A condition that a row should meet.

    `is_met` returns None if a figure that it needs was not measured. A goal is a more ambitious
    target, and a miss is marked less strongly.
    """

    text: str
    is_met: Callable[["Row"], bool | None]
    is_goal: bool = False
    is_of_time: bool = False  # If true, the row shows a ratio of times, not of speeds.


@dataclass(frozen=True)
class Row:
    job: str
    figure: Figure | None = None
    peer: Beside | None = None
    ceiling: Beside | None = None
    targets: Sequence[Target] = ()
    remark: str = ""

    def times(self, other: Beside | None) -> float | None:
        """Returns Headrace's speed divided by the other's, or None if either is missing."""
        if self.figure is None or other is None or other.figure is None:
            return None
        return self.figure.speed / other.figure.speed

    def mark(self) -> str:
        missed = [target for target in self.targets if target.is_met(self) is False]
        if any(not target.is_goal for target in missed):
            return "**target**"
        if any(target.is_met(self) is None for target in self.targets):
            return "not measured"
        return "goal" if missed else ""

    def ratio(self) -> str | None:
        ratio = self.times(self.peer)
        if ratio and any(target.is_of_time for target in self.targets):
            return f"{rounded(1 / ratio)}× its time"
        return f"{rounded(ratio)}×" if ratio else None

    def __str__(self) -> str:
        share = self.times(self.ceiling)
        cells = [
            self.job,
            "; ".join(str(part) for part in (self.figure, self.remark) if part),
            self.peer and f"{self.peer.name}: {self.peer.figure or 'not installed'}",
            self.ratio(),
            share and self.ceiling and f"{percent(share)} of {self.ceiling.name}",
            "; ".join(target.text for target in self.targets),
        ]
        return line_of([*(str(cell or NOTHING) for cell in cells), self.mark()])


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 else f"{share:.2%}"


def line_of(cells: Sequence[str]) -> str:
    return "| " + " | ".join(" ".join(cell.replace("|", "\\|").split()) for cell in cells) + " |"


def table_of(rows: Sequence[Row]) -> str:
    return "\n".join([line_of(HEADINGS), "|---" * len(HEADINGS) + "|", *map(str, rows)])


def reaches(value: float | None, least: float) -> bool | None:
    return None if value is None else value >= least


def times_faster(least: float) -> Target:
    return Target(f"≥ {least:g}×", lambda row: reaches(row.times(row.peer), least))


def times_as_long(most: float) -> Target:
    return replace(times_faster(1 / most), text=f"≤ {most:g}× its time", is_of_time=True)


def share_of_ceiling(least: float) -> Target:
    return Target(f"≥ {least:.0%}", lambda row: reaches(row.times(row.ceiling), least))


def as_fast_as(bound: Figure) -> Target:
    text = f"{'≤' if isinstance(bound, Time) else '≥'} {bound}"
    return Target(text, lambda row: reaches(row.figure.speed if row.figure else None, bound.speed))


def goal(target: Target) -> Target:
    return replace(target, text=f"goal {target.text}", is_goal=True)
