"""Runs an image classifier through ONNX Runtime. classify.yaml calls `classify`."""

from functools import cache
from pathlib import Path
from typing import Any

import headrace
import numpy as np
import onnxruntime as ort  # type: ignore[import-not-found, import-untyped, unused-ignore]

CUDA = "CUDAExecutionProvider"


@cache
def load(model: Path, device: str) -> Any:
    """Returns a session, on the device if ONNX Runtime can use it, and otherwise on the CPU."""
    providers: list[object] = ["CPUExecutionProvider"]
    if device != "cpu" and CUDA in ort.get_available_providers():
        ort.preload_dlls()  # This finds the CUDA and cuDNN libraries that pip has installed.
        providers.insert(0, (CUDA, {"device_id": int(device.removeprefix("cuda:"))}))
    options = ort.SessionOptions()
    # Threads that spin between batches would take cores from the decoders.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return ort.InferenceSession(model, options, providers)


def logits_of(session: Any, batch: headrace.Batch) -> Any:
    """Runs the model, and returns its first output on the host."""
    if batch.device == "cpu" or CUDA in session.get_providers():
        pixels = ort.OrtValue.from_dlpack(batch)
    else:
        pixels = ort.OrtValue.ortvalue_from_numpy(batch.numpy())  # This copies them to the host.
    binding = session.io_binding()
    binding.bind_ortvalue_input(session.get_inputs()[0].name, pixels)
    binding.bind_output(session.get_outputs()[0].name, "cpu")
    # ONNX Runtime does not name its CUDA stream to DLPack, so it must wait for the pixels itself.
    binding.synchronize_inputs()
    session.run_with_iobinding(binding)
    return binding.copy_outputs_to_cpu()[0]


def classify(batch: headrace.Batch, data: Path) -> dict[str, Any]:
    """Returns each frame's likeliest class, its probability, and its name if the model has one."""
    session = load(data, batch.device)
    logits = logits_of(session, batch)
    best = logits.argmax(axis=1)
    score = 1 / np.exp(logits - logits.max(axis=1, keepdims=True)).sum(axis=1)
    table = {"class": best, "score": score}
    if labels := session.get_modelmeta().custom_metadata_map.get("labels"):
        table["label"] = np.array(labels.split("\n"))[best]
    return table
