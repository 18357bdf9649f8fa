"""The policy gradient on paired playouts.

At each choice, every legal action is played out on the true deal. The playouts share their deal
and their luck, so most of the noise cancels. With every action's result in hand there is nothing
to estimate and nothing to clip: the objective is

    sum(chances x results) + ent_coef x entropy(chances)

over the *lessons*, which are the choices whose results differ.

A lookup network is quick enough to play all of that itself. For any other, a quicker agent, the
*base*, takes the learner's seats, and the network learns the best move if the base plays on.
"""

import math

from ...nets.actions import action_slots
from ...rules.options import REWARDS
from ...support.errors import UserError
from ...support.option_advice import option_set_to
from ..settings import Settings
from ..settings.opponent_weights import POOL
from .algorithm import Algorithm
from .batch import Batch, Task
from .playouts_base import Lessons, played_by_base
from .playouts_lookup import LookupPlayouts
from .stand_ins import stand_in


class Playouts(Algorithm):
    """The policy gradient on paired playouts."""

    uses = ("playout", "ent_coef")

    def __new__(cls, task: Task) -> Algorithm:  # type: ignore[misc]
        if callable(task.options.reward):
            raise UserError(
                "The algorithm playouts cannot call a reward function. Use a built-in reward, or "
                f"{option_set_to('algorithm', 'ppo')}."
            )
        return LookupPlayouts(task) if task.architecture.kind == "lookup" else super().__new__(cls)

    @classmethod
    def unused(cls, settings: Settings) -> dict[str, str]:
        of_torch = ("max_grad_norm", "threads", "device") if settings.network == "lookup" else ()
        reason = "playouts trains a lookup network without torch"
        return super().unused(settings) | dict.fromkeys(of_torch, reason)

    def setup(self) -> None:
        if self.settings.opponents.get(POOL):
            raise UserError(
                f"Here {self.settings.playout} takes the learner's seats, so snapshots would never "
                f"meet the learner. Leave {POOL} out of the opponents, or train a lookup network."
            )
        self._base = stand_in(self.settings.playout, self.task.options.rules)

    def play(self, batch: Batch) -> Lessons:
        return played_by_base(batch, self._base, REWARDS.index(str(self.task.options.reward)))

    def update(self, lessons: Lessons, batch: Batch) -> dict[str, float]:
        ent_coef, entropy, gain = self.scheduled("ent_coef"), 0.0, 0.0
        for rows in self.minibatches(len(lessons.views)):
            views, results = lessons.views[rows], self.tensor(lessons.results[rows])
            inputs = self.network.prepare(views).to(results.device)
            scores = self.network.scores(inputs, self.tensor(action_slots(views.rows)))
            # Torch's softmax is quick down long columns, and slow along short rows.
            surprises = -scores.T.contiguous().log_softmax(0)
            chances = (-surprises).exp()
            self.descend(-(chances * (results.T + ent_coef * surprises)).sum() / len(rows))
            entropy += (chances * surprises).sum().item()
            gain += results.gather(1, scores.argmax(1, keepdim=True)).sum().item()
        seen = max(len(lessons.views) * self.settings.epochs, 1)
        return {
            "entropy": entropy / seen,
            "gain": gain / seen,
            "learning_rate": self.scheduled("learning_rate"),
            "rollout/payoff": math.nan,  # The games' payoffs are the base's.
        }

    def _warm_up(self, batch: Batch) -> None:
        views = self.play(batch).views
        self.policy.act(views)
