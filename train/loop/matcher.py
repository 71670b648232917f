"""Fit the matcher on frames and words, before the network that reads it is trained."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from tqdm import tqdm

from ddm_vtg.backbones import unit
from ddm_vtg.model import Matcher, Pairs, paired

from ..data.corpus import Corpus
from ..sampling.lessons import Lessons
from ..scoreboard.pairs import Pair, pairs

STEPS, BATCH = 6000, 512
RATE, CONTENT_RATE = 3e-3, 3e-2
DECAY, CONTENT_DECAY = 0.1, 0.7
WITHOUT_CELLS = 0.2  # Of each batch.
SHARES = {"coco": 5, "coco, strangers": 5, "captioned": 7, "look-alikes": 1.5, "clip sentences, twins": 1.5}
SHARES |= {"flickr": 0.4, "flickr, strangers": 0.3, "blank": 0.3}
"""How much more often than others a group's pairs are drawn. COCO's few are the only exact ones."""


def fit_matcher(lessons: Lessons, corpus: Corpus, seed: int) -> Matcher:
    def encode(texts: Sequence[str]) -> np.ndarray:
        return unit(np.stack([corpus.sentences.get(text).sentence for text in texts]))

    made = pairs(lessons.data, lessons.part, corpus)
    corpus.sentences.prepare(pair.query for pair in made)
    by_video: dict[str, list[Pair]] = defaultdict(list)
    for pair in made:
        by_video[pair.vid].append(pair)
    tables = []
    for vid, own in tqdm(by_video.items(), "Matching", unit="video", leave=False, mininterval=5):
        queries = list(dict.fromkeys(pair.query for pair in own))
        places = [pair.frame for pair in own], [queries.index(pair.query) for pair in own]
        tables.append([table[places] for table in paired(corpus.rows(vid), encode(queries))])
    made = [pair for own in by_video.values() for pair in own]
    return _trained(Pairs(*map(np.concatenate, zip(*tables, strict=True))), made, seed)


def _trained(table: Pairs, made: Sequence[Pair], seed: int) -> Matcher:
    torch.manual_seed(seed)
    matcher, columns = Matcher(), [torch.from_numpy(column) for column in table]
    torch.nn.init.normal_(matcher.content, std=0.3)
    labels = torch.tensor([(pair.shown, pair.written) for pair in made], dtype=torch.float32)
    groups = [
        {"params": matcher.layers.parameters(), "weight_decay": DECAY},
        {"params": [matcher.content], "weight_decay": CONTENT_DECAY},
    ]
    optimiser = torch.optim.AdamW(groups)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [RATE, CONTENT_RATE], total_steps=STEPS)
    shares, hidden = torch.tensor([float(SHARES.get(x.group, 1)) for x in made]), round(WITHOUT_CELLS * BATCH)
    for chosen in torch.multinomial(shares, STEPS * BATCH, replacement=True).view(STEPS, BATCH):
        whole, cells, words, codes = (column[chosen] for column in columns)
        cells[:hidden], codes[:hidden, 2:] = 0, 0
        loss = F.binary_cross_entropy_with_logits(matcher(whole, cells, words, codes), labels[chosen])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return matcher
