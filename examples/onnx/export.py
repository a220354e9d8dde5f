"""Exports an ImageNet classifier to an ONNX file, with the names of its classes."""

import argparse
from pathlib import Path

import timm  # type: ignore[import-not-found, unused-ignore]
import torch  # type: ignore[import-not-found, unused-ignore]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", help="the ONNX file to write")
parser.add_argument(
    "--model",
    default="timm/resnet50.a1_in1k",
    help="a timm model's name on the Hugging Face hub, or its folder (default: %(default)s)",
)
options = parser.parse_args()

source = "local-dir" if Path(options.model).is_dir() else "hf-hub"
network = timm.create_model(f"{source}:{options.model}", pretrained=True).eval()
program = torch.onnx.export(
    network, (torch.zeros(2, 3, 224, 224),), dynamic_shapes=[{0: "frames"}], verbose=False
)
labels = timm.data.ImageNetInfo().label_descriptions()
program.model.metadata_props["labels"] = "\n".join(label.partition(",")[0] for label in labels)
program.save(options.file, external_data=False)
config = network.pretrained_cfg
print(f"Wrote {options.file}, which takes the mean {config['mean']} and deviation {config['std']}")
