"""The Find tab's two ways of asking with a photo: an upload, and the frame that is on show."""

import secrets
from pathlib import Path

import gradio as gr
import numpy as np
from PIL import Image

from ddm_vtg.arguments import number
from ddm_vtg.export import format_time
from ddm_vtg.senses import open_photo
from ddm_vtg.video import frames_at

from ..server.state import Question
from ..server.videos import Video
from ..server.visit import Visit
from ..ui.wiring import Wiring

FRAME_HEIGHT = 480


class PhotoButtons:
    def __init__(self, wiring: Wiring) -> None:
        self.host = wiring.host
        frame = gr.Button("More like this frame", size="sm", scale=0)
        upload = gr.UploadButton("Search by a picture", size="sm", scale=0, elem_id="picture")
        on_show = "[document.querySelector('#player video')?.currentTime ?? 0]"
        wiring.on(
            [frame.click], "question", self.like_frame, [gr.Number(visible=False)], slow=True, values=on_show
        )
        wiring.on([upload.upload], "question", self.like_upload, [upload], slow=True)

    def like_frame(self, visit: Visit, time: float, stamp: float) -> None:
        video = visit.need_video()
        with video.supervisor.watching():
            [frame] = frames_at(video.path, [number("time", time)], FRAME_HEIGHT, self.host.settings.limits)
        _ask(visit, video, frame, f"the frame at {format_time(time)}", stamp)

    def like_upload(self, visit: Visit, file: object, stamp: float) -> None:
        with self.host.uploads.claim(file) as path:
            _ask(visit, visit.need_video(), open_photo(path), path.name, stamp)


def photo_of(visit: Visit, question: Question) -> Path:
    return visit.files_for(visit.videos.get(question.like_from, visit.need_video())).folder / question.like


def _ask(visit: Visit, video: Video, pixels: np.ndarray, name: str, stamp: float) -> None:
    with visit.lock:
        if visit.video is video and visit.is_newest("question", stamp):
            files = visit.files_for(video)
            with files.new("photo", f"{secrets.token_hex(4)}.png") as path:
                Image.fromarray(pixels).save(path, compress_level=1)
            visit.update(question=Question(f"like {name}", like=path.relative_to(files.folder).as_posix()))
