"""Runs in the peers' environment, which has scikit-image and its photographs.

`ssim.py export FOLDER` saves each photograph in three formats. `ssim.py score` reads a JSON list
of [original, thumbnail] paths, and prints the SSIM of each.
"""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data
from skimage.metrics import structural_similarity

# Those in the wheel. Asking for any other starts a download.
PHOTOGRAPHS = (
    "astronaut.png",
    "chelsea.png",
    "coffee.png",
    "hubble_deep_field.jpg",
    "ihc.png",
    "motorcycle_left.png",
    "retina.jpg",
    "rocket.jpg",
)


def export(folder):
    for name in PHOTOGRAPHS:
        photograph = Image.open(Path(data.data_dir) / name).convert("RGB")
        photograph.info.clear()  # so that no colour profile comes between the two sides
        for suffix in (".jpg", ".png", ".webp"):
            photograph.save((folder / name).with_suffix(suffix), quality=85)


def score(original, thumbnail):
    """The reference is a full decode and one Lanczos pass, by a library that neither side used."""
    small = Image.open(thumbnail).convert("RGB")
    reference = Image.open(original).convert("RGB").resize(small.size, Image.Resampling.LANCZOS)
    return float(structural_similarity(np.asarray(reference), np.asarray(small), channel_axis=2))


if __name__ == "__main__":
    if sys.argv[1] == "export":
        export(Path(sys.argv[2]))
    else:
        print(json.dumps([score(*pair) for pair in json.load(sys.stdin)]))
