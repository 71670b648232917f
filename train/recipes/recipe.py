"""A training run, as data: a TOML file with one table for each class here."""

import json
import math
import tomllib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ddm_vtg.backbones import FIRST_SIGLIP
from ddm_vtg.errors import DataError
from ddm_vtg.inference import Tuning
from ddm_vtg.model import ModelConfig
from ddm_vtg.stored import without_retired

BUNDLED = {path.stem: path for path in Path(__file__).resolve().parent.rglob("*.toml")}
REGULARISERS = ("none", "nll", "vanilla", "geom")
RECORDED = "recorded"
EDITION = 4
SPACY_MODEL = "en_core_web_sm"


@dataclass(frozen=True)
class Data:
    """Paths are relative to the data folder."""

    train: str = ""
    val: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    """One folder of `<vid>.npz` for each stream, in the order that they are joined."""
    columns: list[int] = field(default_factory=list)
    """How many columns each stream must have; empty takes what is there."""
    text: str = ""
    """A folder of pre-extracted sentences; empty encodes them with the backbone."""
    backbone: str = FIRST_SIGLIP
    """Empty if none can make these features. "recorded" takes it, and `clip_seconds`, from `extract`."""
    clip_seconds: float = 1.0
    skip_styles: list[str] = field(default_factory=list)
    domains: list[str] = field(default_factory=list)
    """Keep only the rows of these domains; empty keeps all."""
    overrun: float = 0.0
    """Seconds by which a span may pass its video's end, beyond the usual clip; it is then cut there."""
    scoreboard: bool = False
    """Also learn from the train part of the scoreboard. The data folder must be one that `data` made."""

    def __post_init__(self) -> None:
        if self.clip_seconds <= 0:
            raise DataError("data.clip_seconds must be above 0.")


@dataclass(frozen=True)
class Augment:
    """Each is the share of batches, or of examples, that get it."""

    join: float = 0.0
    """Batches of clips played end to end."""
    one_shot: float = 0.0
    """Batches of clips slowed down and blended into one scene."""
    staged: float = 0.0
    """Batches of long takes, in which a moment comes and goes several times."""
    scoreboard: float = 0.0
    """Batches from the scoreboard. It needs `data.scoreboard`."""
    cell_dropout: float = 0.0
    """Examples whose cells are hidden, so that features alone are answered too."""
    plain_words: float = 0.0
    """Staged examples whose query is a general word, such as "a person"."""
    linger: float = 0.0
    """Joined examples in which a moment, or a gap, is made several times as long."""
    reverse: float = 0.0
    crop: float = 0.0
    raw_dropout: float = 0.0
    """Examples that get no raw features, only similarities."""
    corrupt: float = 0.0
    """Examples that get a corrupted copy, for `loss.doubt`. It needs `model.novelty`."""


@dataclass(frozen=True)
class Absent:
    """Absent queries added to each batch, for each true one."""

    other_video: float = 0.0
    far_topic: float = 0.0
    cut_out: float = 0.0
    far_topics: str = ""
    """JSON lines with `sentence` and `split`; only the `train` split is read."""
    far_topic_count: int = 600
    files: list[str] = field(default_factory=list)
    """Annotation files of ready-made absent queries."""
    from_files: float = 0.0
    """How many are drawn from those, and from the absent rows of the training file."""


@dataclass(frozen=True)
class Loss:
    foreground: float = 4.0
    boundary: float = 10.0
    giou: float = 4.0
    saliency: float = 0.2
    edges: float = 0.0
    presence: float = 1.0
    absent: float = 0.5
    """Multiplies the foreground and saliency losses of absent queries."""
    reconstruction: float = 1.0
    doubt: float = 0.0
    regulariser: str = "geom"
    der: float = 1e-3
    """The evidential loss is der x (nll x likelihood + geom or vanilla x regulariser)."""
    nll: float = 1.0
    geom: float = 1e-2
    vanilla: float = 1e-2
    top_k: int = 3

    def __post_init__(self) -> None:
        if self.regulariser not in REGULARISERS:
            raise DataError(f"loss.regulariser must be one of {', '.join(REGULARISERS)}.")


@dataclass(frozen=True)
class Reconstruction:
    """Stage 1."""

    epochs: int = 0
    rate: float = 1e-4
    spacy_model: str = SPACY_MODEL
    sentences: int = 0
    """Mask only this many, as each must be encoded again; 0 masks all."""


@dataclass(frozen=True)
class Schedule:
    """Stage 2, and what both stages share."""

    epochs: int = 10
    batch_size: int = 32
    """True queries for each process."""
    rate: float = 1e-4
    warm_up: float = 0.0
    """Epochs."""
    drop: int = 0
    """The epoch after which the rate falls to a tenth; 0 is never."""
    cosine: bool = False
    weight_decay: float = 1e-4
    clip_norm: float = 1.0
    average: float = 0.0
    """The decay of a moving average of the weights, which is what gets saved; 0 is none."""
    validate_every: int = 1
    save_every: int = 200
    """Steps between saves of the training state."""
    workers: int = 0
    """Processes that read features and build batches ahead, for each training process."""
    min_steps: int = 0
    """On little data, stage 2 is stretched to at least this many steps."""
    max_steps: int = 0
    """Cut each stage to this many steps, for a trial; 0 is no limit."""
    few_labels: int = 0
    """With `init` and fewer labelled rows than this, it keeps close to its start, and its calibration."""
    few_labels_rate: float = 3e-3
    """The rate in that case."""

    def __post_init__(self) -> None:
        for name in ("epochs", "batch_size", "validate_every", "save_every"):
            if getattr(self, name) < 1:
                raise DataError(f"schedule.{name} must be at least 1.")
        if self.average >= 1:
            raise DataError("schedule.average must be below 1.")
        if self.clip_norm <= 0:
            raise DataError("schedule.clip_norm must be above 0.")


@dataclass(frozen=True)
class Recipe:
    name: str = ""
    edition: int = EDITION
    """Of the bundled recipes. A run that began with an earlier one resumes with it."""
    seed: int = 0
    init: str = ""
    """A checkpoint to start from. Its own settings replace `model` and `tuning`."""
    data: Data = field(default_factory=Data)
    model: ModelConfig = field(default_factory=ModelConfig)
    tuning: Tuning = field(default_factory=Tuning)
    augment: Augment = field(default_factory=Augment)
    absent: Absent = field(default_factory=Absent)
    loss: Loss = field(default_factory=Loss)
    reconstruction: Reconstruction = field(default_factory=Reconstruction)
    schedule: Schedule = field(default_factory=Schedule)


def load_recipe(
    source: str | Path, overrides: Sequence[str] = (), begun: dict[str, Any] | None = None
) -> Recipe:
    """Read a file, or a bundled recipe by name. An override is `table.key=value`, with a TOML value.

    `begun` has the settings of the run that is being resumed. They stand for the bundled recipes of its
    edition.
    """
    name, earlier = Path(source).stem, dict[str, Any]()
    if begun and begun.get("edition", 1) < EDITION and begun.get("name") == name:
        for key, value in ({"edition": 1} | begun).items():
            earlier = (
                _merge(earlier, _nested(key, value)) if key.partition(".")[0] in vars(Recipe()) else earlier
            )
    table = _read(source, Path(), (), earlier) | {"name": name, "edition": earlier.get("edition", EDITION)}
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise DataError(f"A setting is written table.key=value, not {override!r}.")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text.strip()
        table = _merge(table, _nested(key.strip(), value))
    if isinstance(tuning := table.get("tuning"), dict):
        table["tuning"] = without_retired(tuning)
    try:
        recipe = TypeAdapter(Recipe).validate_json(
            json.dumps(table, default=lambda _: None), strict=True, extra="forbid"
        )
    except ValidationError as error:
        raise DataError(_explain(error.errors()[0])) from None
    for key, value in flatten(recipe).items():
        if isinstance(value, int | float) and not 0 <= value < math.inf:
            raise DataError(f"The recipe's {key} must be a number from 0 up, not {value}.")
    return recipe


def flatten(recipe: Recipe) -> dict[str, Any]:
    """Every setting, by its `table.key`."""
    flat: dict[str, Any] = {}
    for table, values in asdict(recipe).items():
        nested = isinstance(values, dict)
        flat |= {f"{table}.{key}": value for key, value in values.items()} if nested else {table: values}
    return flat


def setting(key: str, value: object) -> str:
    """An override, which is also a line of TOML."""
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"


def _read(
    source: str | Path, beside: Path, seen: tuple[Path, ...], earlier: dict[str, Any]
) -> dict[str, Any]:
    """A recipe's table, laid over that of the recipe that it `extends`."""
    if earlier and not (beside / source).is_file():
        return earlier
    path = (beside / source).resolve() if (beside / source).is_file() else BUNDLED.get(str(source))
    if path is None:
        names = ", ".join(sorted(BUNDLED))
        raise DataError(f"{source} is neither a recipe file nor one of the bundled recipes ({names}).")
    if path in seen:
        raise DataError(f"The recipe {path.name} extends itself.")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise DataError(f"{path} is not valid TOML: {error}.") from error
    parent = table.pop("extends", "")
    if not isinstance(parent, str):
        raise DataError(f"In {path}, extends must name one recipe.")
    return _merge(_read(parent, path.parent, (*seen, path), earlier), table) if parent else table


def _nested(key: str, value: Any) -> dict[str, Any]:
    table, _, rest = key.partition(".")
    return {table: _nested(rest, value) if rest else value}


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged


def _explain(problem: Any) -> str:
    place = [part for part in problem["loc"] if isinstance(part, str)]
    if problem["type"] == "unexpected_keyword_argument":
        known = vars(getattr(Recipe(), place[0]) if place[1:] else Recipe())
        return f"The recipe has no setting {'.'.join(place)}; it takes {', '.join(known)}."
    return f"The recipe's {'.'.join(place)} cannot be {problem['input']!r}: {problem['msg'].lower()}."
