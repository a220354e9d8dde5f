"""Defines and fits the network of stages/video/shots/detector/network.hpp."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch  # type: ignore[import-not-found, unused-ignore]
from pixels import Array
from sources import GRADUAL_KINDS, IGNORE, Event

functional = torch.nn.functional
CHANNELS = 48
DILATIONS = 1, 2, 4, 8, 16, 1
WEIGHT_UNIT = 1 / 1024
BATCH = 8
DROPOUT = 0.06
# Real film has fewer transitions than the reels, and above all fewer gradual ones. These are the
# logarithms of the factors by which the odds of a cut and of a gradual are lowered for that.
RARITY = 0.0, 1.5
# These kinds are rarer still, so missing one costs less than missing another.
RARE_KINDS = {"jump cut": 0.9, "closer": 0.9, "wipe": 0.6}


@dataclass(frozen=True)
class Examples:
    evidence: Array  # Bytes of the shape (reels, frames, inputs).
    targets: Array  # One array from `targets_of` for each reel.


def targets_of(events: list[Event], frames: int) -> Array:
    """Returns for each frame whether it is a cut, whether it is gradual, the weights of these two
    answers, and the index of its gradual's kind or else -1."""
    targets = np.tile(np.array([0, 0, 1, 1, -1], np.float32), (frames, 1))
    cut, gradual, cut_weight, gradual_weight, kinds = targets.T
    for first, last, kind in events:
        if kind in (*GRADUAL_KINDS, IGNORE):
            # Nobody can say to a frame where a gradual transition ends.
            margin = 1 + (last - first) // 12
            gradual_weight[max(first - margin, 0) : last + margin + 1] = 0
        if kind == IGNORE:
            cut_weight[first : last + 2] = 0
    for first, last, kind in events:
        span = slice(first, last + 1)
        if kind in GRADUAL_KINDS:
            gradual[span], kinds[span] = 1, GRADUAL_KINDS.index(kind)
            # A long transition counts for little more than a short one, and its ends for less.
            middle = np.sin(np.linspace(0, np.pi, last - first + 3)[1:-1])
            gradual_weight[span] = RARE_KINDS.get(kind, 1) * middle * (12 / len(middle)) ** 0.7
        elif kind != IGNORE:
            cut[first], cut_weight[first] = 1, RARE_KINDS.get(kind, 1.5)
    return targets


def new_layers(inputs: int) -> Any:
    sizes = [(inputs, CHANNELS), *[(3 * CHANNELS, CHANNELS)] * len(DILATIONS)]
    sizes.append((CHANNELS, 2 + len(GRADUAL_KINDS)))
    return torch.nn.ModuleList(torch.nn.Linear(*size) for size in sizes)


def drop(values: Any) -> Any:
    """Silences a few channels of each reel, so that no answer rests on one of them."""
    return values * functional.dropout(torch.ones_like(values[:, :1]), DROPOUT)


def odds_of(layers: Any, inputs: Any) -> Any:
    rows = drop(layers[0](inputs).relu())
    for layer, dilation in zip(layers[1:-1], DILATIONS, strict=True):
        padded = functional.pad(rows, (0, 0, dilation, dilation))
        window = torch.cat([padded[:, : -2 * dilation], rows, padded[:, 2 * dilation :]], dim=2)
        rows = rows + drop(layer(window).relu())
    return layers[-1](rows)


def loss_of(odds: Any, targets: Any) -> Any:
    weights = targets[..., 2:4] * torch.tensor([3, 1])
    loss = functional.binary_cross_entropy_with_logits(odds[..., :2], targets[..., :2], weights)
    kinds = targets[..., 4].long().flatten()
    wrong_kind = functional.cross_entropy(
        odds[..., 2:].flatten(0, 1), kinds, ignore_index=-1, reduction="sum"
    )
    return loss + 0.1 * wrong_kind / len(kinds)


def fit(examples: Examples, epochs: int, start: list[Array] | None = None) -> list[Array]:
    """Returns each layer as a row of biases and then a row for each input, in whole weight units.

    `start` is the result of an earlier fit, which is then refined at a lower rate.
    """
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    evidence, targets = torch.from_numpy(examples.evidence), torch.from_numpy(examples.targets)
    sample = evidence[:, ::16].float().flatten(0, 1)
    mean, deviation = sample.mean(0), sample.std(0).clamp(min=16)
    layers = new_layers(len(mean))
    if start:
        with torch.no_grad():
            for layer, rows in zip(layers, start, strict=True):
                layer.bias[:], layer.weight[:] = (
                    torch.tensor(part * WEIGHT_UNIT) for part in (rows[0], rows[1:].T)
                )
            layers[0].weight *= deviation / 64
            layers[0].bias -= layers[0].weight @ ((128 - mean) / deviation)
            layers[-1].bias[:2] += torch.tensor(RARITY)
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=0.2, fused=True)
    batches = len(evidence) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 1.5e-3 if start else 4e-3, epochs * batches, pct_start=0.1
    )
    for epoch in range(epochs):
        total = 0.0
        for batch in torch.randperm(len(evidence))[: batches * BATCH].view(batches, BATCH):
            inputs = (evidence[batch] - mean) / deviation
            # Each reel gets small errors of its own, so that no exact value can identify a film.
            inputs += 0.1 * torch.randn(BATCH, 1, len(mean))
            loss = loss_of(odds_of(layers, inputs), targets[batch])
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(layers.parameters(), 0.3)
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"Epoch {epoch + 1} of {epochs}: loss {total / batches:.4f}", file=sys.stderr)
    with torch.no_grad():
        # The stage gives the network (byte - 128) / 64, so the first layer takes over the scaling.
        layers[0].bias += layers[0].weight @ ((128 - mean) / deviation)
        layers[0].weight *= 64 / deviation
        layers[-1].bias[:2] -= torch.tensor(RARITY)
        tables = (torch.vstack([layer.bias, layer.weight.T]) for layer in layers)
        return [(table / WEIGHT_UNIT).round().int().numpy() for table in tables]


def write_weights(file: Path, layers: list[Array]) -> None:
    lines = ["// The weights of `Network`, in 1024ths. scripts/shots/fit.py writes this file."]
    for number, layer in enumerate(layers, 1):
        lines.append(f"// Layer {number}: a row of biases, and then a row for each input.")
        lines += ["".join(f"{weight}," for weight in row) for row in layer]
    file.write_text("\n".join(lines) + "\n")
