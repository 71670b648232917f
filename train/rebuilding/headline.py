"""The README's table: some lines of the scoreboard's test part, beside the plain baseline."""

from ..scoreboard.board import ALL_KINDS, PLAIN, PRODUCT, Values

LINES = {
    "Slide shows: large things found; small ones; absent ones, %": (
        "slide shows",
        ["Large things found, %", "Small things found, %", "Absent things found, %"],
    ),
    "Folders of 50 and of 500 videos: the first hit is right, %": (
        "folders",
        ["50 videos: the first hit is right, %", "500 videos: the first hit is right, %"],
    ),
    "Staged long takes: F1 by second": ("long takes", ["F1 by second"]),
    "A real surf film: F1 by second": ("real footage", ["F1 by second"]),
    "Sentences on clips: R1@0.5; R1@0.7": ("clips", ["R1@0.5", "R1@0.7"]),
    "The same on reels of ten clips": ("reels", ["R1@0.5", "R1@0.7"]),
    "Blank pictures and misleading captions rejected, %": (
        "misleading",
        ["Rejected: blank, %", "Rejected: caption, %"],
    ),
    '"Found" is right; "absent" is right; answers that are "unsure", %': (
        ALL_KINDS,
        ['"Found" is right, %', '"Absent" is right, %', '"Unsure", %'],
    ),
}


def table(values: Values) -> str:
    """In Markdown. A kind that was not measured is left out."""
    rows = [["Measure", PRODUCT, "Plain SigLIP 2"], ["---"] * 3]
    for name, (kind, titles) in LINES.items():
        if kind in values:
            lines = [values[kind][title] for title in titles]
            digits = 2 if "F1" in name else 0
            rows.append(
                [name, *("; ".join(f"{x[who]:.{digits}f}" for x in lines) for who in (PRODUCT, PLAIN))]
            )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
