"""Each seat's exact value, and its best response's."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..agents.agent import Agent, check_rules
from ..agents.loading import AgentLike, load
from ..rules.options import Options, Reward, table_size
from ..rules.variants import Rules, RulesLike
from ..support.compiled import Doubles, Rows, kernel
from ..support.progress import Advance, showing_progress
from ..support.tabular import Summary, Tabular
from .plans import agent_of, plan_of
from .tree import Tree, tree_of


@dataclass(frozen=True, kw_only=True)
class NashConv(Tabular):
    """How much each seat could gain, if copies of one agent hold the others."""

    agent: str
    """The agent's name."""
    players: int
    """The table size."""
    rules: str
    """The rules, in words."""
    measure: str
    """`first place`, or the reward's name."""
    nash_conv: float
    """The sum of the seats' gains. It is 0 at an equilibrium."""
    values: tuple[float, ...]
    """What each seat gets on average when the agent plays them all."""
    best_responses: tuple[float, ...]
    """The most that each seat can get, with perfect recall and no sight of the other hands."""
    information_sets: int
    """How many choices the seats can tell apart, in all."""
    deals: int
    """How many deals there are."""
    ends: int
    """How many different games there are."""
    _tree: Tree = field(repr=False, compare=False)
    _best: Rows = field(repr=False, compare=False)

    @cached_property
    def response(self) -> Agent:
        """The agent that plays the best response in whichever seat it sits."""
        return agent_of(self._best.astype(np.float64), self._tree, f"response to {self.agent}")

    def to_json(self) -> dict[str, Any]:
        """Each figure by name."""
        shown = ((name, getattr(self, name)) for name in self.__dataclass_fields__)
        return {name: value for name, value in shown if not name.startswith("_")}

    def to_rows(self) -> list[dict[str, Any]]:
        """A flat dict for each seat."""
        return [
            {"seat": seat, "value": value, "best_response": best, "gain": best - value}
            for seat, (value, best) in enumerate(zip(self.values, self.best_responses, strict=True))
        ]

    def summary(self) -> Summary:
        """The table as text."""
        return Summary(
            [
                {
                    "Seat": str(row["seat"]),
                    "Value": f"{row['value']:z.6f}",
                    "Best response": f"{row['best_response']:z.6f}",
                    "Gain": f"{row['gain']:z.6f}",
                }
                for row in self.to_rows()
            ],
            [
                f"The NashConv of {self.agent}, the sum of the gains, is {self.nash_conv:z.6f}.",
                f"Values count {self.measure}, and are exact over all {self.deals:,} deals and "
                f"{self.information_sets:,} information sets of '{self.rules}', at a table of "
                f"{self.players}.",
            ],
        )


def nash_conv(
    agent: AgentLike,
    players: int = 3,
    *,
    reward: Reward | None = None,
    progress: Advance | None = None,
    rules: RulesLike = "contest",
    **rule_options: Any,
) -> NashConv:
    """An agent's exact distance from equilibrium, on a deck that is small enough.

    Values are chances of first place, unless a `reward` is given. The agent is measured as it
    plays: greedily, or by drawing its moves. One whose chances cannot be known is refused.
    `progress` is called with the number of information sets since its last call.
    """
    players, chosen = checked_game(players, reward, rules, rule_options)
    check_rules(player := load(agent), chosen)
    with showing_progress(None, "information sets", instead=progress) as advance:
        tree = tree_of(players, chosen, advance)
        plan = plan_of(player, tree, advance)
    values, best_responses, best = respond(tree, plan, tree.payoffs(reward))
    return NashConv(
        agent=player.name,
        players=players,
        rules=str(chosen),
        measure=measure_of(reward),
        nash_conv=float(np.sum(best_responses - values)),
        values=tuple(values.tolist()),
        best_responses=tuple(best_responses.tolist()),
        information_sets=len(tree.sets),
        deals=len(tree.deals),
        ends=len(tree.ends),
        _tree=tree,
        _best=best,
    )


def checked_game(
    players: int, reward: Reward | None, rules: RulesLike, options: dict[str, Any]
) -> tuple[int, Rules]:
    """The one table size and the rules of a game with this reward."""
    checked = Options(reward=reward, rules=Rules.of(rules, **options)).rules
    return table_size(players, checked), checked


def measure_of(reward: Reward | None) -> str:
    """What values count, in words."""
    return "first place" if reward is None else f"the reward {getattr(reward, '__name__', reward)}"


def respond(tree: Tree, plan: Doubles, paid: Doubles) -> tuple[Doubles, Doubles, Rows]:
    """Each seat's value, its best response's, and a flag on the best sequence of every set."""
    worth, best = np.zeros(tree.sequences), np.zeros(tree.sequences, np.bool_)
    values = add_worth(tree.ends, paid, plan, worth, 0, tree.players)
    _take_best(tree.sets, worth, best)
    values /= len(tree.deals)
    # Rounding must not put a best response below the value.
    return values, np.maximum(worth[: tree.players] / len(tree.deals), values), best


@kernel
def add_worth(
    ends: Rows, paid: Doubles, plan: Doubles, worth: Doubles, first: int, last: int
) -> Doubles:
    """For the seats from `first` to before `last`, add each end to their last sequence's `worth`.

    That is its payoff, times the chance that the others play to it. Returns those seats' values.
    Both are sums over the deals.
    """
    players = paid.shape[1]
    values = np.zeros(players)
    for end in range(len(ends)):
        for seat in range(first, last):
            share = paid[ends[end, players], seat]
            if share:
                for other in range(players):
                    share *= plan[ends[end, other]] if other != seat else 1.0
            if share:
                worth[ends[end, seat]] += share
                values[seat] += share * plan[ends[end, seat]]
    return values


@kernel
def _take_best(sets: Rows, worth: Doubles, best: Rows) -> None:
    for i in range(len(sets) - 1, -1, -1):
        node = sets[i]
        top = int(node.first)
        for sequence in range(node.first + 1, node.first + node.choices):
            top = sequence if worth[sequence] > worth[top] else top
        best[top] = True
        worth[node.parent] += worth[top]
