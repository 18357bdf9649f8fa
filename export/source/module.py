"""A policy as one Python file that needs only NumPy.

Nothing of a network is written again here. Its steps come from its graph, and its features, the
rules and the choice of a move are `Excerpts` of our own source.
"""

import re
import textwrap

import numpy as np

from ...agents.choosing import best_slot, draw_slot, to_chances
from ...agents.policy import Policy
from ...nets.features.feature import PAIR_OF_CARD, Feature, Level, links
from ...nets.graph import operations as ops
from ...nets.graph.operations import Graph, Value
from ...nets.positions import every_turn
from ...rules import bits, cards, core
from ...rules.observations import LARGEST_HAND
from ...rules.variants import MAX_PASSES
from ...support.errors import UserError
from ...support.templates import templates
from .excerpts import Excerpts, packed
from .files import credit_lines
from .steps import Description, Member, Writer, written_by

MODULE_FILE = "policy.py"
_TEMPLATE = f"{MODULE_FILE}.jinja"

# What the template names, and leaves to us.
_BORROWED = {
    **{name: getattr(cards, name) for name in ("RANKS", "SUITS", "SEVENS")},
    **{name: getattr(core, name) for name in ("MIN_PLAYERS", "MAX_PLAYERS")},
    **{name: getattr(core, name) for name in ("open_cards", "still_stranded", "legal_actions")},
    "LARGEST_HAND": LARGEST_HAND,
    "MAX_PASSES": MAX_PASSES,
}
_wrapped = textwrap.TextWrapper(96).wrap


def module_source(policy: Policy, author: str, website: str) -> bytes:
    """The file, once it has been seen to make the policy's moves."""
    environment = templates(__package__, lines=_wrapped, packed=packed)
    assert environment.loader
    outline = environment.loader.get_source(environment, _TEMPLATE)[0]
    taken = re.findall(r"^(?:def |import |from \w+ import )?(\w+)", outline, re.MULTILINE)
    excerpts = Excerpts({"np": np, "count": bits.count, "lowest": bits.lowest}, taken)
    choosing = (to_chances, draw_slot) if policy.sample else (best_slot,)
    for name, thing in (_BORROWED | {each.__name__: each for each in choosing}).items():
        excerpts.add(name, thing)
    of_rules = len(excerpts.functions)
    network = written_by(policy, lambda graph: _ArrayWriter(graph, excerpts))
    source = environment.get_template(_TEMPLATE).render(
        network=network,
        excerpts=excerpts,
        fields=_fields(policy, "".join(excerpts.functions[of_rules:])),
        rules=policy.options.rules,
        view=policy.options.view,
        samples=policy.sample,
        credits=credit_lines(author, website),
    )
    exec(compile(source, MODULE_FILE, "exec"), module := {"__name__": "policy"})
    views = every_turn(5, rules=policy.options.rules)
    moves = [cards.action_index(module["play"](view)) for view in views]  # type: ignore[operator]
    if np.mean(moves == policy.act(views)) < 0.99:  # Rounding may move a score out of a tie.
        raise UserError(f"As a module, {policy.name} would not make its own moves. Export to ONNX.")
    return source.encode()


def _fields(policy: Policy, features: str) -> list[str]:
    """The fields of a view that the policy may see, and that the source of its features reads."""
    rules, past = policy.options.rules, policy.options.view == "history"
    read = set(re.findall(r"\.(\w+)", features))
    # The history leaves out the sevens of the opening `all`, and the cards of seats that are out.
    record = "laid" if rules.passes or rules.opening == "all" else "history"
    wanted = {
        "hand_sizes": past or rules.shows_standing,
        "passes_left": rules.passes,
        "places": rules.shows_standing and "places" in read,
        record: past and read & {"laid", "order"},
        "ruled_out": past and "ruled_out" in read,
    }
    return ["hand", "table", *(name for name in wanted if wanted[name])]


class _ArrayWriter(Writer):
    """Steps on arrays, which have a row for each member of a level: for each card, say."""

    def __init__(self, graph: Graph, excerpts: Excerpts) -> None:
        super().__init__(graph)
        self._excerpts = excerpts
        self._features: dict[str, str] = {}
        self._links: dict[tuple[Level, Level], str] = {}
        for value in self._values:
            if isinstance(value, ops.Read | ops.Lookup):
                excerpts.call(value.feature.read, "")  # So that no step takes one of its names.
        self._names |= excerpts.names

    def description(self) -> Description:
        for value in self._values:
            self._expression(value, "card")
        score = self._expression(self._graph.scores, "card")
        if self._graph.scores.level == Level.CARD:
            passing = self._graph.pass_score
            score = f"np.append({score}, {self._expression(passing, 'card') if passing else 0})"
        else:
            score += "[0]"
        return self._ending_in(score)

    def _operation(self, value: Value, member: Member) -> str:
        operands = [self._expression(operand, member) for operand in value.operands]
        match value:
            case ops.Read(feature=feature):
                return self._read(feature, value)
            case ops.Lookup(feature=feature):
                table = self._layer(value, value.name, value.table)
                return f"gather({table}, {self._read(feature, value)})"
            case ops.Constant():
                return self._layer(value, value.name, value.vector[None])
            case ops.Gather():
                members = self._linked(value.operands[0].level, value.level)
                return f"gather({operands[0]}, {members})"
            case ops.Add():
                return " + ".join(operands)
        return super()._operation(value, member)

    def _read(self, feature: Feature, value: Value) -> str:
        if feature.name not in self._features:
            numbers = f"{self._excerpts.call(feature.read, '[view]')}.reshape(-1, {feature.width})"
            label = re.sub(r"\W", "_", feature.name) + "_numbers"
            self._features[feature.name] = self._named(numbers, value, "card", label)
        return self._features[feature.name]

    def _linked(self, source: Level, target: Level) -> str:
        if (source, target) not in self._links:
            members = links(source, target)[PAIR_OF_CARD if target == Level.CARD else ...]
            name = self._unused(f"{source.name}_OF_{target.name}")
            self._links[source, target] = self._excerpts.add(name, members)
        return self._links[source, target]
