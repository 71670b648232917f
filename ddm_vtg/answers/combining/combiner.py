"""Walk a plan, and give each node the evidence of its branches."""

from collections.abc import Callable
from dataclasses import dataclass

from ...index import VideoIndex
from ...query import Beside, During, Lasting, Leaf, Nth, Pair, Plan, Without
from ..evidence import Evidence, exact
from .joining import at_once, beside, either, in_turn, next_to, without
from .scope import Scope
from .selecting import during, lasting, nth

PAIRS = {"or": either, "with": at_once, "then": in_turn}


@dataclass(frozen=True)
class Combiner:
    video: VideoIndex
    ask: Callable[[Leaf], Evidence]
    threshold: float

    def evidence(self, plan: Plan | None) -> Evidence:
        """None is the whole video."""
        scope = Scope(self.video, self.threshold)
        match plan:
            case None:
                return Evidence((exact(0, self.video.duration),))
            case Nth():
                return nth(scope, plan, self.evidence(plan.of) if plan.of else scope.shots())
            case Lasting():
                return lasting(scope, plan, self.evidence(plan.of) if plan.of else scope.shots())
            case During():
                return during(scope, plan, self.evidence(plan.of))
            case Beside(of=None):
                return next_to(scope, plan, self.evidence(plan.anchor))
            case Beside():
                return beside(scope, plan, self.evidence(plan.of), self.evidence(plan.anchor))
            case Without():
                return without(scope, self.evidence(plan.of), self.evidence(plan.absent))
            case Pair():
                return PAIRS[plan.join](scope, self.evidence(plan.of), self.evidence(plan.other))
        return self.ask(plan)
