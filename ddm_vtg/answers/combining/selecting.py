"""Choose among the occurrences of one thing: by their order, their time or their length."""

from dataclasses import replace

from ...export import format_time
from ...query import During, Lasting, Nth
from ...results import Moment
from ...spans import shared
from ..evidence import SHORTEST, Evidence, at_most, exact, trimmed
from ..replies import how_often
from .scope import Scope

TOO_FEW = "It was found only {}, though a time may have been missed, or two may have run together."
NO_SUCH_LENGTH = "It was found, but never {}."
ENDS_SOONER = "The video ends at {}."


def nth(scope: Scope, plan: Nth, every: Evidence) -> Evidence:
    found, guesses = scope.times(every), every.guesses(scope.threshold)
    count, forwards = abs(plan.place), plan.place > 0
    if len(found) < count:
        return _too_few(scope, every, count)
    counted = sorted(found, key=lambda m: m.start, reverse=not forwards)[:count]
    chosen = counted[-1]
    # The count is off if one that was counted is false, or if a guess on the way to it is true.
    passed = [m for m in guesses if (m.start < chosen.start) == forwards]
    chance = min([m.relevance for m in counted] + [1 - m.relevance for m in passed])
    return scope.joined([at_most(chosen, chance)], every)


def _too_few(scope: Scope, every: Evidence, count: int) -> Evidence:
    """There is such an occurrence only if enough of the guesses are true as well."""
    found = len(scope.times(every))
    evidence = scope.joined(every.guesses(scope.threshold)[count - found - 1 :], every)
    if not found:
        return evidence
    return replace(evidence, may_miss=True).noted(TOO_FEW.format(how_often(found)))


def during(scope: Scope, plan: During, every: Evidence) -> Evidence:
    duration = scope.video.duration
    start, end = span = max(plan.start.of(duration), 0), min(plan.end.of(duration), duration)
    if start >= end:
        return Evidence(unmet=True).noted(ENDS_SOONER.format(format_time(duration)))
    if plan.of is None:
        return Evidence((exact(start, end),))
    inside = [m for m in every.moments if shared(m.span, span) >= min(SHORTEST, _length(m) / 2)]
    if plan.trims:
        return scope.joined([trimmed(m, span) for m in inside], every)
    return scope.joined(scope.ordered(inside, lambda m: -shared(m.span, span)), every)


def lasting(scope: Scope, plan: Lasting, every: Evidence) -> Evidence:
    found = scope.times(every)
    fitting = [m for m in found or every.moments if plan.least < _length(m) < plan.most]
    if plan.extreme:
        fitting = sorted(fitting, key=lambda m: -plan.extreme * _length(m))[:1]
    evidence = scope.joined(fitting, every)
    if found and not fitting:
        return evidence.noted(NO_SUCH_LENGTH.format(plan.words))
    return evidence


def _length(moment: Moment) -> float:
    return moment.end - moment.start
