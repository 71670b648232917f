"""One video's small print does not hold up another's writing."""

import threading

from ddm_vtg.runtime import Turns
from ddm_vtg.tracks import Tracks, WritingTrack
from tests.app.rig import PATIENCE, until
from tests.ddm_vtg.senses.test_writing import slide
from tests.helpers.videos import index, write_film


def test_a_waiting_video_gets_its_turn_after_one_row_of_another(tmp_path, monkeypatch):
    from rapidocr import RapidOCR

    slides = {"long": slide("Terms", "First row", "Second row", "Third row"), "short": slide("Exit")}
    track, done, locks, threads = WritingTrack(), [], set(), {}
    for name, picture in slides.items():
        video = index(write_film(tmp_path / f"{name}.mp4", [picture], 1))
        threads[name] = threading.Thread(target=Tracks().get, args=(track, video), name=name)
    enter, detect, recognise = Turns.__enter__, RapidOCR.detect_and_crop, RapidOCR.recognize_txt

    def detecting(*arguments):
        done.append(f"{threading.current_thread().name} picture")
        return detect(*arguments)

    def recognising(engine, rows):
        if done == ["long picture"]:  # The other video comes during the first row, and has to wait.
            threads["short"].start()
            until(lambda: any(len(queue) > 1 for x in locks.copy() for _, queue in x._queues.values()))
        done.extend([f"{threading.current_thread().name} row"] * len(rows))
        return recognise(engine, rows)

    monkeypatch.setattr(Turns, "__enter__", lambda turns: locks.add(turns) or enter(turns))
    monkeypatch.setattr(RapidOCR, "detect_and_crop", detecting)
    monkeypatch.setattr(RapidOCR, "recognize_txt", recognising)
    threads["long"].start()
    for thread in threads.values():
        thread.join(PATIENCE)
    assert done[:3] == ["long picture", "long row", "short picture"] and done.count("long row") == 4
