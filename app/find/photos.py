"""Asking with a picture: an upload, or the frame that is on show, or a box that is dragged on it."""

import gradio as gr
import numpy as np
from PIL import Image

from ddm_vtg.arguments import number
from ddm_vtg.errors import QueryError
from ddm_vtg.export import format_time
from ddm_vtg.senses import open_photo
from ddm_vtg.video import WHOLE, frames_at

from ..server.state import Question
from ..server.visit import Visit
from ..ui.wiring import Wiring

CROP_HEIGHT, TALLEST_FRAME = 480, 2160  # Pixels. For a small box, the frame is read larger.
NARROWEST_BOX = 0.01  # Of the picture's side.

# picture.js shows the help, and sends the box.
BOX_BUTTON = '<button class="chip quiet" data-box="begin">Find a thing in this frame</button>'
BOX_HELP = """<div class="chips box-help"><p class="hint">Drag a box round the thing.</p>
<button class="chip" data-box="whole">Use the whole frame</button>
<button class="chip" data-box="cancel">Never mind</button></div>"""


class PhotoSearch:
    def __init__(self, wiring: Wiring) -> None:
        self.host = wiring.host
        upload = gr.UploadButton("Search by a picture", scale=0, elem_id="picture")
        wiring.on([upload.upload], "question", self.like_upload, [upload], slow=True)
        wiring.on_act("box", "question", self.like_box, slow=True)

    def like_box(self, visit: Visit, time: object, *edges: object, stamp: float) -> None:
        """The `edges` are left, top, right and bottom, as shares of the picture. None is the whole frame."""
        video, when = visit.need_video(), number("time", time)
        box = tuple(min(max(number("A box's edge", edge), 0), 1) for edge in edges or WHOLE)
        if len(box) != len(WHOLE) or min(box[2] - box[0], box[3] - box[1]) < NARROWEST_BOX:
            raise QueryError("That box is too small: drag a larger one.")
        height = min(round(CROP_HEIGHT / (box[3] - box[1])), TALLEST_FRAME)
        with video.supervisor.watching():
            [frame] = frames_at(video.path, [when], height, self.host.settings.limits)
        left, top, right, bottom = np.round(np.multiply(box, frame.shape[1::-1] * 2)).astype(int).tolist()
        what = "the frame" if box == WHOLE else "the thing in your box"
        _ask(visit, frame[top:bottom, left : max(right, left + 1)], f"{what} at {format_time(when)}", stamp)

    def like_upload(self, visit: Visit, file: object, stamp: float) -> None:
        with self.host.uploads.claim(file) as path:
            _ask(visit, open_photo(path), path.name, stamp)


def _ask(visit: Visit, pixels: np.ndarray, name: str, stamp: float) -> None:
    """The picture is the visit's, so the question outlasts the video that was open."""
    with visit.lock:
        visit.need_video()
        if visit.is_newest("question", stamp):
            visit.folder.mkdir(exist_ok=True)
            with visit.files.new("photo", "picture.png") as path:
                Image.fromarray(pixels).save(path, compress_level=1)
            visit.update(question=Question(f"like {name}", like=path.relative_to(visit.folder).as_posix()))
