"""The quick scores that `fit` prints as it goes."""

from collections.abc import Sequence

import numpy as np

from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.inference import predict

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..evaluation.official import top_iou, tvsum_top5_map


def row_scores(checkpoint: Checkpoint, corpus: Corpus, row: Row) -> dict[str, float]:
    """Each measure that applies to the row, from 0 to 1."""
    things = corpus.things(row) if checkpoint.network.matcher else []
    prediction = predict(checkpoint, corpus.index(row), corpus.text(row), things)
    scores = prediction.scores
    if row.absent:
        return {} if scores.presence is None else {"rejected": float(scores.presence < 0)}
    if not row.windows:
        return {"top-5 mAP": tvsum_top5_map(scores.saliency, row) / 100}
    overlap = top_iou(prediction.benchmark_spans()[0].tolist(), row.windows)
    return {"R1@0.5": float(overlap >= 0.5), "R1@0.7": float(overlap >= 0.7), "mean IoU": overlap}


def summarise(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    """Each measure's mean in percent, and the number of rows."""
    names = dict.fromkeys(name for row in rows for name in row)
    means = {name: 100 * float(np.mean([row[name] for row in rows if name in row])) for name in names}
    return means | {"rows": len(rows)}
