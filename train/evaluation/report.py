"""The report that `evaluate` prints: sections of named figures."""

from collections.abc import Mapping, Sequence

from ddm_vtg.uncertainty import Calibration

from . import metrics
from .cases import Case, ordinary
from .metrics import Asked, Figures, ask
from .official import top_iou
from .submissions import Submitted

SAME_SPAN = 0.99  # An IoU.

Report = dict[str, dict[str, Figures]]
DRAWN_STYLES = ("cartoon", "game")


def file_report(asked: Asked, level: float) -> dict[str, Figures]:
    """A figure for the head alone uses the network's own value, with nothing that `calibrate` fits."""
    cases = [case for case, _ in asked]
    camera, rounded = ordinary(cases), metrics.on_labels_grid(asked)
    usual = set(map(id, camera))
    sections = {
        "spans": metrics.accuracy(asked),
        "spans, edges rounded like the labels": metrics.accuracy(rounded),
        "spans, no-training baseline": metrics.no_training_accuracy(cases),
        "spans, blind baseline": metrics.blind_accuracy(cases),
        "per-second AUROC": metrics.by_second(asked),
        "occurrences": metrics.occurrences(asked),
        "occurrences, edges rounded": metrics.occurrences(rounded),
        "bands on camera footage": metrics.bands([pair for pair in asked if id(pair[0]) in usual]),
        "bands on camera footage, head alone": metrics.bands(ask(camera, None, level)),
        "bands": metrics.bands(asked),
        "confidence": metrics.confidence(rounded or asked),
        "confidence of every listed moment": metrics.confidence(rounded or asked, every=True),
        "confidence, head alone": metrics.confidence(ask(cases, None)),
        "verdicts": metrics.verdicts(cases, [answer.found for _, answer in asked]),
        "twins": metrics.twins(asked),
        "verdicts, head alone": metrics.verdicts(cases, [c.measured.head_presence >= 0.5 for c in cases]),
        **{
            f"rejected, keeping {kept:.0%}": metrics.rejected_keeping(
                cases, [x.presence for _, x in asked], kept
            )
            for kept in (0.95, 0.93)
        },
        "presence AUROC": metrics.presence_aurocs(cases, [answer.presence for _, answer in asked]),
        "presence AUROC, head alone": metrics.presence_aurocs(
            cases, [case.measured.head_presence for case in cases]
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
    sections = {name: metrics.noticing(ask(part, calibration), usual) for name, part in sets.items() if part}
    return {"ordinary": {"rows": len(usual), "warned": metrics.warned(usual)}, **sections}


def predictions(asked: Asked) -> list[Submitted]:
    """Ten spans a query, as the benchmarks want, whatever their confidence."""
    made = []
    for case, answer in asked:
        spans, best = case.prediction.benchmark_spans().tolist(), answer.moments[0].span
        # Relevance may prefer another span than the network does, and the answer's own must lead.
        if top_iou(best, [tuple(spans[0][:2])]) < SAME_SPAN:
            spans = [[*best, spans[0][2] + 0.001], *spans][:10]
        windows = tuple((round(a, 3), round(b, 3), round(x, 5)) for a, b, x in spans)
        saliency = tuple(case.prediction.scores.saliency.astype(float).round(4).tolist())
        found = answer.found or case.prediction.scores.presence is None
        made.append(Submitted(case.row.qid, case.row.query, case.row.vid, windows, saliency, found))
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
