"""Fits the weights of `video.transitions` to reels that are generated from labelled films.

The films are divided into groups, and each reel draws on one group alone. So a fit that leaves a
group out has seen no frame of that group's films. Reels and their evidence are kept in the work
folder, and are made only if they are missing.
"""

import argparse
import subprocess
from pathlib import Path

import network
import numpy as np
from editor import REEL_LENGTH
from reels import write_reel
from sources import events_of, read_film
from styles import ACTION, CALM, MIXED, PATTERNS, Style

HERE = Path(__file__).resolve().parent
BUILT_IN = HERE.parents[1] / "stages/video/shots/detector/weights.inc"
GROUP_COUNT = 3
# Each group gives one reel for each of these.
REEL_STYLES = [MIXED] * 1000 + [ACTION, ACTION, CALM, CALM] * 125
PATTERN_STYLES = [PATTERNS] * 500
REFINING_EPOCHS = 3
# These clips come from the same film as another clip, and must stay in its group.
SAME_FILM = {"sintel_trailer": "sintel_chase"}


def groups_of(folder: Path) -> list[list[Path]]:
    """Deals the films' label files into groups, in the order of their names."""
    films: dict[str, list[Path]] = {}
    for file in sorted(folder.glob("*.json")):
        films.setdefault(SAME_FILM.get(file.stem, file.stem), []).append(file)
    clips = list(films.values())
    return [sum(clips[group::GROUP_COUNT], []) for group in range(GROUP_COUNT)]


def make_reels(label_files: list[Path], folder: Path, styles: list[Style], seed: int) -> list[Path]:
    reels = [folder / f"{seed}-{number:04}.y4m" for number in range(len(styles))]
    missing = [n for n, reel in enumerate(reels) if not reel.with_suffix(".json").exists()]
    films = [read_film(file) for file in label_files if missing]
    folder.mkdir(parents=True, exist_ok=True)
    for number in missing:
        write_reel(reels[number], films, styles[number], seed, number)
    return reels


def examples_of(reels: list[Path], headrace: str, results: Path) -> network.Examples:
    command = [headrace, "run", str(HERE / "evidence.yaml"), *map(str, reels), "-o", str(results)]
    subprocess.run([*command, "--quiet"], check=True)
    tables = (results / f"{reel.name}.evidence/evidence.csv" for reel in reels)
    evidence = [
        np.loadtxt(table, np.int16, delimiter=",", skiprows=1)[:, 1:].astype(np.uint8)
        for table in tables
    ]
    events = (events_of(reel.with_suffix(".json")) for reel in reels)
    targets = [network.targets_of(each, REEL_LENGTH) for each in events]
    return network.Examples(np.stack(evidence), np.stack(targets))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("films", type=Path, help="a folder of films and their label files")
    parser.add_argument("--work", type=Path, required=True, help="the folder for the reels")
    parser.add_argument("--output", type=Path, default=BUILT_IN, help="the table to write")
    parser.add_argument(
        "--leave-out", type=int, choices=range(GROUP_COUNT), help="a group not to use"
    )
    parser.add_argument("--epochs", type=int, default=14)
    parser.add_argument("--headrace", default="headrace", help="the program to run")
    options = parser.parse_args()
    folder, groups, reels = options.work / "reels", groups_of(options.films), []
    for group, label_files in enumerate(groups):
        if group != options.leave_out:
            reels += make_reels(label_files, folder, REEL_STYLES, group)
    patterns = make_reels(groups[0][:1], folder, PATTERN_STYLES, GROUP_COUNT)
    examples = examples_of(reels + patterns, options.headrace, options.work / "evidence")
    # The patterns come in only at the end, so that the network first learns from real pictures.
    real = network.Examples(examples.evidence[: len(reels)], examples.targets[: len(reels)])
    layers = network.fit(examples, REFINING_EPOCHS, network.fit(real, options.epochs))
    network.write_weights(options.output, layers)


if __name__ == "__main__":
    main()
