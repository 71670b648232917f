"""The architecture, as data."""

from dataclasses import dataclass

from ..errors import ModelError


@dataclass(frozen=True)
class ModelConfig:
    """A checkpoint that does not store a field gets its default, so no default may change."""

    video_dim: int = 768
    text_dim: int = 768
    width: int = 64
    heads: int = 4
    blocks: int = 4
    feed_forward: int = 2
    """The feed-forward layers' width, as a multiple of `width`."""
    fusion: str = "rff"
    """"rff"; "concat", the paper's baseline; or "none", where the heads read the inputs."""
    similarities: bool = True
    """Feed the backbone's own frame-sentence and frame-frame cosines. Needs both in one space."""
    bank_size: int = 128
    """How many typical sentences, and typical frames, those cosines are compared with."""
    cosine_scale: float = 25.0
    """Brings frame-sentence cosines, which spread over about 0.04, to unit scale."""
    generic_share: float = 0.5
    """How much of the score that any sentence would get is taken off a frame's match."""
    still: float = 0.01
    """One minus the cosine of two frames that differ only by noise."""
    actions: bool = False
    """Also feed the match less what all everyday actions share, smoothed over time."""
    matcher: bool = False
    """Also feed what a `Matcher` makes of each frame and its cells. It needs the default backbone."""
    raw_scale: float = 0.3
    """The weight of the projected raw features."""
    position_columns: bool = False
    """Append i/L and (i+1)/L to each clip's features."""
    input_dropout: float = 0.0
    dropout: float = 0.0
    novelty: bool = False
    """Give the evidential head the distances from the training data. It needs `loss.doubt` to use them."""
    reconstruction: bool = True
    edges: bool = True
    """Add the edge head, and decode by expected overlap. Without it, the best-scored clip's span wins."""
    presence: str = "sum"
    """How the presence head joins foreground and saliency: "sum" or "concat"; "none" leaves it out."""
    presence_clips: int = 16
    """It reads this many clips round the best one; 0 reads them all."""
    window: int = 64
    """The most clips that the network sees at once."""
    moment_queries: int = 0
    """With any, a DETR-style decoder gives the spans, in place of the foreground and boundary heads."""

    def __post_init__(self) -> None:
        if self.fusion not in ("rff", "concat", "none"):
            raise ModelError(f'fusion must be "rff", "concat" or "none", not {self.fusion!r}.')
        if self.presence not in ("sum", "concat", "none"):
            raise ModelError(f'presence must be "sum", "concat" or "none", not {self.presence!r}.')
        if self.heads < 1 or self.width < 1 or self.width % self.heads:
            raise ModelError(f"width ({self.width}) must be a multiple of heads ({self.heads}).")
        if self.moment_queries and (self.edges or self.presence == "sum"):
            raise ModelError(
                'Moment queries have no score by clip: set edges = false, and presence = "concat".'
            )
        if self.window < 8:
            raise ModelError(f"window must be at least 8 clips, not {self.window}.")
        if self.similarities and self.video_dim != self.text_dim:
            raise ModelError(
                f"The similarity inputs need frames and sentences in one space, but these have "
                f"{self.video_dim} and {self.text_dim} columns: set similarities = false."
            )
