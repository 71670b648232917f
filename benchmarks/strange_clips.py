"""Features of camera clips made strange in three ways that the detector does not know by name.

    python -m benchmarks.strange_clips ANNOTATIONS VIDEOS OUT

Writes OUT/rows.jsonl and OUT/<way>/<vid>.npz, for `ddm-vtg-train evaluate --unfamiliar`. It resumes.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
from ddm_vtg.train.data.features import write_features
from PIL import Image, ImageFilter
from tqdm import tqdm

from ddm_vtg.backbones import load_backbone
from ddm_vtg.index.indexing import index_chunks

BLUR = 6  # Pixels of 224: the Gaussian's standard deviation.
NOISE = 60  # Grey levels of 255.


def blur(frames: np.ndarray) -> np.ndarray:
    return np.stack([np.asarray(Image.fromarray(x).filter(ImageFilter.GaussianBlur(BLUR))) for x in frames])


def noise(frames: np.ndarray) -> np.ndarray:
    return (frames + np.random.default_rng(0).normal(0, NOISE, frames.shape)).clip(0, 255).astype(np.uint8)


WAYS: dict[str, Callable[[np.ndarray], np.ndarray]] = {"negative": np.invert, "blur": blur, "noise": noise}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("annotations", "videos", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--clips", type=int, help="only the first this many")
    args = parser.parse_args()

    rows = [json.loads(line) for line in args.annotations.read_text().splitlines()]
    vids = list(dict.fromkeys(row["vid"] for row in rows if row["style"] == "real"))[: args.clips]
    backbone = load_backbone()
    encode = backbone.encode_frames
    for vid in tqdm(vids, unit="clip"):
        for way, transform in WAYS.items():
            if not (path := args.out / way / f"{vid}.npz").exists():
                with patch.object(backbone, "encode_frames", lambda x, change=transform: encode(change(x))):
                    *_, index = index_chunks(args.videos / f"{vid}.mp4", backbone)
                write_features(path, index, sha256="")
    kept = "".join(json.dumps(row) + "\n" for row in rows if row["vid"] in vids)
    (args.out / "rows.jsonl").write_text(kept)


if __name__ == "__main__":
    main()
