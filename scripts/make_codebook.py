"""Write assets/cells.npz, the codebook that cells are stored by: python scripts/make_codebook.py DATA

Every index of format 4 depends on that file, so another codebook needs another format.
"""

import sys
from pathlib import Path

import numpy as np
from ddm_vtg.train.data.annotations import read_annotations
from PIL import Image

from ddm_vtg.backbones import CODE_SIZE, SIGLIP_2, everyday_nouns, load_backbone, unit
from ddm_vtg.backbones.towers import TwoTowers
from ddm_vtg.files import assets_dir
from ddm_vtg.video import Limits, fit, frames_at

DEVIATIONS = 6  # A code's 127 levels reach this far along each direction.


def main(data: Path) -> None:
    backbone = load_backbone(SIGLIP_2, "cpu")
    assert isinstance(backbone, TwoTowers)
    rows = read_annotations(data / "moments" / "train.jsonl")
    images = [
        Image.open(path).convert("RGB") for path in sorted((data / "photos" / "imagenet").iterdir())[::2]
    ]
    for vid in dict.fromkeys(row.vid for row in rows):
        [frame] = frames_at(data / "moments" / "videos" / f"{vid}.mp4", [4.5], 224, Limits())
        images.append(Image.fromarray(frame))
    frames = np.array([fit(x, x.size, backbone.frame_size, "trim", "bilinear").image for x in images])
    cells = unit(backbone.frame_vectors(frames)[:, 1:]).reshape(-1, backbone.dim)

    def encoded(texts: list[str]) -> np.ndarray:
        return unit(np.array([text.sentence for text in backbone.encode_texts(texts)]))

    nouns = encoded(everyday_nouns())
    queries = np.vstack([nouns, encoded([row.query for row in rows[::4]])])
    # The directions that are kept lose least of a cell's cosine with such queries. Half of the weight goes
    # to all directions alike, for words and languages that are not among them.
    weight = queries.T @ queries / len(queries) + np.eye(backbone.dim) * queries.var(0).mean()
    values, axes = np.linalg.eigh(weight)
    root = (axes * np.sqrt(values)) @ axes.T
    variances, directions = np.linalg.eigh(root @ np.cov(cells.T) @ root)
    kept, steps = directions[:, -CODE_SIZE:], np.sqrt(variances[-CODE_SIZE:]) * DEVIATIONS / 127
    np.savez_compressed(
        assets_dir() / "cells.npz",
        mean=cells.mean(0),
        packing=(root @ kept / steps).astype(np.float32),
        unpacking=((kept * steps).T @ np.linalg.inv(root)).astype(np.float32),
        nouns=nouns.astype(np.float16),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
