"""The report that `evaluate` prints: sections of named figures."""

from collections.abc import Mapping, Sequence

from ddm_vtg.calibration import Calibration
from ddm_vtg.decoding import decode

from ..submissions import Prediction
from . import measures
from .cases import Case, ordinary
from .measures import Asked, Figures, ask

Report = dict[str, dict[str, Figures]]
DRAWN_STYLES = ("cartoon", "game")


def file_report(cases: Sequence[Case], calibration: Calibration | None, level: float) -> dict[str, Figures]:
    """A figure for the head alone uses the network's own value, with nothing that `calibrate` fits."""
    asked, camera = ask(cases, calibration, level), ordinary(cases)
    sections = {
        "spans": measures.accuracy(asked),
        "spans, no-training baseline": measures.no_training_accuracy(cases),
        "bands on camera footage": measures.bands(ask(camera, calibration, level)),
        "bands on camera footage, head alone": measures.bands(ask(camera, None, level)),
        "bands": measures.bands(asked),
        "confidence": measures.confidence(asked),
        "confidence, head alone": measures.confidence(ask(cases, None)),
        "verdicts": measures.verdicts(cases, [answer.found for _, answer in asked]),
        "verdicts, head alone": measures.verdicts(cases, [measures.head_presence(c) >= 0.5 for c in cases]),
        "presence AUROC": measures.presence_aurocs(cases, [answer.presence for _, answer in asked]),
        "presence AUROC, head alone": measures.presence_aurocs(
            cases, list(map(measures.head_presence, cases))
        ),
    }
    return {name: figures for name, figures in sections.items() if figures}


def unfamiliar_report(
    cases: Sequence[Case], odd: Mapping[str, Sequence[Case]], calibration: Calibration | None
) -> dict[str, Figures]:
    """Each odd set, and the drawn footage among `cases`, against their ordinary queries on camera footage."""
    usual = ask(ordinary(cases), calibration)
    if not usual:
        return {}
    drawn = [case for case in cases if case.row.windows and case.row.style in DRAWN_STYLES]
    sets = {"cartoons and games": drawn, **odd}
    sections = {name: measures.noticing(ask(part, calibration), usual) for name, part in sets.items() if part}
    return {"ordinary": {"rows": len(usual), "warned": measures.warned(usual)}, **sections}


def predictions(asked: Asked) -> list[Prediction]:
    """Ten spans a query, as the benchmarks want, whatever their confidence."""
    made = []
    for case, answer in asked:
        unit = case.video.clip_seconds
        guesses = decode(case.reading.scores, answer.duration / unit)
        windows = tuple(
            (round(g.start * unit, 3), round(g.end * unit, 3), round(g.score, 5)) for g in guesses
        )
        saliency = tuple(case.reading.scores.saliency.astype(float).round(4).tolist())
        found = answer.found or case.reading.scores.presence is None
        made.append(Prediction(case.row.qid, case.row.query, case.row.vid, windows, saliency, found))
    return made


def as_text(report: Report) -> str:
    lines = []
    for title, sections in report.items():
        lines.append(title)
        for name, figures in sections.items():
            lines.append(
                f"  {name}: " + ", ".join(f"{key} {_number(value)}" for key, value in figures.items())
            )
    return "\n".join(lines)


def _number(value: float) -> str:
    return f"{value:.0f}" if value == round(value) else f"{value:.3f}" if abs(value) < 1 else f"{value:.1f}"
