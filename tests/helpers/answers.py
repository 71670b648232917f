"""Made-up answers, for the tests of what shows or saves them."""

from ddm_vtg.results import Answer, Moment, StudentT

HOSTILE = '=1+1 <img src=x onerror="window.hacked=1"> <b>dog</b> --> &amp; %{x} </script>'


def make_moment(start, end, confidence=0.8):
    bands = (max(start - 1, 0), start + 1), (end - 1, end + 1)
    return Moment(
        start,
        end,
        confidence,
        *bands,
        StudentT(start, 0.5, 4),
        StudentT(end, 0.5, 4),
        relevance=confidence,
        peak=(start + end) / 2,
    )


def make_answer(query="a dog", spans=((4, 8),), duration=20.0, saliency=None, **fields):
    saliency = tuple(saliency if saliency is not None else [0.5] * round(duration))
    flat = (0.3,) * len(saliency)
    defaults = {
        "found": True,
        "presence": 0.9,
        "threshold": 0.4,
        "level": 0.9,
        "aleatoric": 0.3,
        "epistemic": 0.2,
        "warnings": (),
        "clip_seconds": 1.0,
        "aleatoric_curve": flat,
        "epistemic_curve": flat,
        "head_aleatoric": flat,
        "head_epistemic": flat,
    }
    defaults["verdict"] = "found" if fields.get("found", True) else "absent"
    moments = tuple(make_moment(*span) for span in spans)
    return Answer(query=query, duration=duration, moments=moments, saliency=saliency, **defaults | fields)
