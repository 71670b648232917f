"""The page's visits, as earlier releases stored them. Each step takes a visit's JSON up by one version."""

from pathlib import PurePosixPath
from typing import Any

Stored = dict[str, Any]
UNTRIMMED = {"nudge_start": 0, "nudge_end": 0, "pad": False, "frames": [0, 0]}


def upgraded_visit(visit: Stored) -> Stored:
    """In version 3. One from a later release is given back as it is."""
    if visit.get("version", 1) == 1:
        visit = visit | {"version": 2, "videos": [visit["video"]] if visit.get("video") else []}
    return _with_tray(visit) if visit["version"] == 2 else visit


def _with_tray(visit: Stored) -> Stored:
    """Version 2 kept ticked hits, a trimmed choice and a cut with the question. They become picks."""
    question, video = visit.get("question"), visit.get("video")
    visit = visit | {"version": 3, "transcript": visit.get("speech", {}).get("wanted", False)}
    if not question:
        return visit
    uploads = {each["file"]: each for each in (*visit["videos"], video) if each}

    def upload(file: str) -> Stored:
        """A library's videos were named only by their ids."""
        return uploads.get(file) or {"file": file, "name": "A video of the library", "shared": True}

    stretches = [(upload(file), start, end) for file, start, end in question.get("ticked", ())]
    cut, choice = question.get("cut") if video else None, question.get("choice", {})
    if cut and video:
        stretches += [(video, start, end) for start, end in cut["spans"]]
    picks = [
        {"id": f"earlier{number}", "video": source, "start": start, "end": end, "name": question["query"]}
        for number, (source, start, end) in enumerate(stretches)
    ]

    trim = {name: choice.get(name, usual) for name, usual in UNTRIMMED.items()}
    question = question | {
        "chosen": choice.get("moment"),
        "opened": question.get("opened") is not None,
        "trim": None if cut or trim == UNTRIMMED else trim,
    }
    if question.get("like") and video:  # The photo lay beside a video, and its path began there.
        holder = upload(question.get("like_from") or video["file"])
        if not holder.get("shared"):
            question["like"] = str(PurePosixPath(holder["file"]).parent / question["like"])
    return visit | {"question": question, "tray": {"picks": picks, "save": question.get("gather", "")}}
