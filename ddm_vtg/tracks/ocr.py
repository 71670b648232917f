"""Read the rows of writing in one picture, with RapidOCR."""

from typing import Any, NamedTuple

import numpy as np

from ..errors import ModelError
from ..runtime import LOADING, Turns, onnx_runtime

# These three are RapidOCR's score for a reading.
MIN_SCORE = 0.7  # Under it, a reading is mostly of a pattern that looks like letters.
MIN_TURNED_SCORE = 0.85  # A script that it does not know can pass the first bar once it is upside down.
CLEAR_SCORE = 0.98  # From here up, a reading seldom has a wrong letter.

MIN_ANGLE_SCORE = 0.9  # For taking a row to be upside down. It is RapidOCR's own bar.
TALL = 1.5  # RapidOCR lays a row on its side if it is this many times as tall as it is wide.
MIN_TURNED_LETTERS = 3  # One or two upright letters make a tall row too.

# What could not be read still counts as writing if it has the shape of a row, and was plainly detected.
MIN_DETECTION_SCORE = 0.7
MIN_ASPECT = 2  # Its length over its height.
MAX_HEIGHT = 160  # Pixels. A whole face or a whole landscape is sometimes detected as one row.
MIN_DENSITY = 0.5  # Letters for each height of length. A row that was read in full has about two.

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""


class Reading(NamedTuple):
    text: str
    """Empty for writing that could not be read."""
    box: Box
    clear: bool = False
    """Whether the reader was sure of its letters."""
    turns: int = 0
    """The quarter turns, clockwise, by which it lies from upright."""


class Reader:
    """RapidOCR's three models. One finds rows, one says which way up they are, and one reads them.

    Threads take turns by the row, as one picture of small print takes many seconds.
    """

    def __init__(self) -> None:
        self._turns = Turns()
        onnx_runtime()
        import torch

        options = {
            "Global.use_cls": False,  # A call only finds the rows. `_read_row` does the rest.
            "Global.use_rec": False,
            "Global.log_level": "critical",
            "Global.use_vertical_padding": False,
            "Det.limit_side_len": 32,
            "Rec.rec_batch_num": 1,
            "EngineConfig.onnxruntime.intra_op_num_threads": torch.get_num_threads(),
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
        try:
            with LOADING:
                from rapidocr import RapidOCR

                self._engine: Any = RapidOCR(params=options)
        except (ImportError, OSError) as error:
            raise ModelError(f"RapidOCR, which reads the writing, cannot be loaded: {error}") from error

    def read(self, picture: np.ndarray) -> list[Reading]:
        """`picture` is (H, W, 3) uint8 RGB."""
        picture = np.ascontiguousarray(picture[..., ::-1])
        with self._turns:
            detected = self._engine(picture)
        if getattr(detected, "boxes", None) is None:
            return []
        crops = self._engine.crop_text_regions(picture, detected.boxes.astype(np.float32))
        readings = []
        for corners, crop, detection_score in zip(detected.boxes, crops, detected.scores, strict=True):
            left, top = corners.min(0).astype(int).tolist()
            right, bottom = corners.max(0).astype(int).tolist()
            box = (left, top, right, bottom)
            with self._turns:
                text, score, upside_down = self._read_row(crop)
            if text:
                turns = int(bottom - top >= TALL * (right - left)) + (2 if upside_down else 0)
                upright = len(text) < MIN_TURNED_LETTERS
                readings.append(Reading(text, box, score >= CLEAR_SCORE, 0 if upright else turns))
            if detection_score >= MIN_DETECTION_SCORE and _is_unread(crop, text):
                readings.append(Reading("", box))
        return readings

    def _read_row(self, crop: np.ndarray) -> tuple[str, float, bool]:
        """Its text, the score of that, and whether it was upside down.

        The model that tells which way up a row is takes a tenth as long as reading it, but is often wrong.
        So a row that it takes to be upside down is read both ways.
        """
        text, score = self._recognise(crop)
        if score >= CLEAR_SCORE:
            return text, score, False
        [(angle, angle_score)] = self._engine.cls_and_rotate([crop])[1].cls_res
        if angle == "180" and angle_score >= MIN_ANGLE_SCORE:
            turned_text, turned_score = self._recognise(np.rot90(crop, 2))
            if turned_score >= MIN_TURNED_SCORE and turned_score > score:
                return turned_text, turned_score, True
        return text, score, False

    def _recognise(self, crop: np.ndarray) -> tuple[str, float]:
        result = self._engine.recognize_txt([crop])
        text, score = " ".join(result.txts[0].split()), float(result.scores[0])
        return (text, score) if text and score >= MIN_SCORE else ("", 0.0)


def _is_unread(crop: np.ndarray, text: str) -> bool:
    """The reader passes over letters that it does not know, so such a row gives little text or none."""
    height, length = crop.shape[:2]
    if height > MAX_HEIGHT or length < MIN_ASPECT * height:
        return False
    return len(text.replace(" ", "")) < MIN_DENSITY * length / height
