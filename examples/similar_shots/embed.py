"""Embeds frames with a pretrained PyTorch model, for similar.yaml."""

from functools import cache
from pathlib import Path
from typing import Any

import headrace
import timm  # type: ignore[import-not-found, unused-ignore]
import torch  # type: ignore[import-not-found, unused-ignore]
from torchvision.transforms import Normalize  # type: ignore[import-not-found, unused-ignore]


@cache
def load(source: str, size: tuple[int, ...], device: str) -> Any:
    """Returns the model without its classifier. Each worker loads it once for each device."""
    network = timm.create_model(source, pretrained=True, num_classes=0)
    if hasattr(network, "set_input_size"):  # A transformer must be told the pictures' size.
        network.set_input_size(img_size=size)
    normalise = Normalize(network.pretrained_cfg["mean"], network.pretrained_cfg["std"])
    return torch.nn.Sequential(normalise, network).eval().to(device)


def embed(batch: headrace.Batch, model: str, data: Path | None = None) -> dict[str, Any]:
    """Returns a vector of length 1 for each frame. On a GPU, the pixels never leave it."""
    source = f"local-dir:{data}" if data else f"hf-hub:{model}"
    network = load(source, batch.shape[2:], batch.device)
    with torch.inference_mode():
        return {"embedding": torch.nn.functional.normalize(network(torch.from_dlpack(batch)))}
