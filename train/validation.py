"""The quick scores that `fit` prints as it goes."""

from collections.abc import Sequence

import numpy as np

from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.decoding import decode
from ddm_vtg.scores import score_clips

from .corpus import Corpus
from .metrics import top_iou, tvsum_top5_map
from .rows import Row


def row_scores(checkpoint: Checkpoint, corpus: Corpus, row: Row) -> dict[str, float]:
    """Each measure that applies to the row, from 0 to 1."""
    video = corpus.index(row)
    scores = score_clips(checkpoint.network, checkpoint.normalise(video.features), corpus.text(row))
    if row.absent:
        return {} if scores.presence is None else {"rejected": float(scores.presence < 0)}
    if not row.windows:
        return {"top-5 mAP": tvsum_top5_map(scores.saliency, row) / 100}
    best = decode(scores, video.duration / video.clip_seconds, limit=1)[0]
    overlap = top_iou((best.start * video.clip_seconds, best.end * video.clip_seconds), row.windows)
    return {"R1@0.5": float(overlap >= 0.5), "R1@0.7": float(overlap >= 0.7), "mean IoU": overlap}


def summarise(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    """Each measure's mean in percent, and the number of rows."""
    names = dict.fromkeys(name for row in rows for name in row)
    means = {name: 100 * float(np.mean([row[name] for row in rows if name in row])) for name in names}
    return means | {"rows": len(rows)}
