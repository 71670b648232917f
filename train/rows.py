"""One labelled query."""

from dataclasses import dataclass

Window = tuple[float, float]


@dataclass(frozen=True)
class Row:
    qid: int | str
    query: str
    vid: str
    duration: float | None
    """Seconds; None when the file does not say."""
    windows: tuple[Window, ...]
    """Each time that it happens, in seconds. Empty for an absent query, and for TVSum."""
    source: str = ""
    """Where the row stands, such as "train.csv, line 7", for error messages."""
    clips: tuple[str, ...] = ()
    """For a reel: the videos that play end to end."""
    keep: tuple[int, ...] = ()
    """For a cut-out: the feature rows that are left."""
    kind: str = ""
    """For an absent query: `other_video`, `far_topic` and so on."""
    style: str = ""
    domain: str = ""
    saliency: tuple[tuple[float, ...], ...] = ()
    """People's scores, one tuple for each clip of `saliency_clips`."""
    saliency_clips: tuple[int, ...] = ()

    @property
    def absent(self) -> bool:
        return not self.windows and not self.saliency
