"""What an agent makes of a position, beside what playouts and the heuristics make of it."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.agent import Agent, check_knowledge, check_rules, needs
from ..agents.asking import ask, preferences
from ..agents.heuristics import Heuristic
from ..agents.hosting.protocol import input_views
from ..agents.loading import AgentLike, load
from ..agents.search.monte_carlo import UNIFORM, Method, check_redeals, places_played_out
from ..agents.search.sleuth import Sleuth, among_experts
from ..agents.shipped import best_agent
from ..render.words import ordinal
from ..rules.cards import ACTIONS, SUITS, Card, Move, action_name, cards_in
from ..rules.game import Game
from ..rules.game_batch import Games
from ..rules.variants import CONTEST, Rules
from ..rules.view_batch import Knowledge, Views
from ..support.chance import stream
from ..support.compiled import Floats
from ..support.errors import UserError
from ..support.option_advice import option
from ..support.tabular import Cells, Summary, Tabular
from . import positions
from .estimates import Estimate, estimate, holders
from .words import cast_of, does

COMPARED = ("smarty", "blocker", "outermost")


@dataclass(frozen=True)
class Explanation(Tabular):
    """The result of `explain`."""

    agent: str
    """The name of the agent that was asked."""
    choice: Move
    """The card that the agent lays, or "pass"."""
    cards: tuple[Estimate, ...]
    """An estimate for each legal move, in the order of their indices."""
    heuristics: dict[str, Move]
    """The move that each heuristic makes."""
    redeals: int
    """How many deals of the hidden cards each move was played out on."""
    hand: tuple[Card, ...]
    """The cards that the seat on turn holds."""
    table: tuple[Card, ...]
    """The cards laid so far, with the hands of seats that are out."""
    hand_sizes: tuple[int, ...]
    """Of the other seats, from the next one on. For an input.txt they are assumed."""
    ruled_out: tuple[tuple[Card, ...], ...]
    """For the same seats, the cards not yet laid that their passes show they do not hold."""
    move: int | None = None
    """Which move of the game this is. With `seat`, it is None for an input.txt."""
    seat: int | None = None
    """The seat on turn, counting from 0."""
    played: Move | None = None
    """The move that was in fact made, if the game went on."""
    rules: Rules = CONTEST
    """The rules of the game. An input.txt has the contest's."""
    passes_left: tuple[int, ...] = ()
    """Of every seat, from this one on."""
    places: tuple[int | None, ...] = ()
    """Of every seat, from this one on. A seat that still plays has None."""
    stranded: tuple[Card, ...] = ()
    """The cards on the table that no run has reached yet. Only a seat that is out leaves any."""
    samples: bool = False
    """Whether the agent draws its move by its probabilities, so that `choice` is just one draw."""
    holders: dict[Card, tuple[float, ...]] = field(default_factory=dict)
    """For each hidden card, the chance that each other seat holds it, from the next seat on.

    It is empty unless the agent reads its opponents, as `sleuth` does.
    """
    playout_players: tuple[str, ...] = ()
    """Who played the redeals out: for this seat, and then for the others. `sleuth` has several."""

    @property
    def others(self) -> list[str]:
        """What to call the other seats, from the next one on."""
        players = len(self.hand_sizes) + 1
        if self.seat is None:
            return ["next seat"] + ["then"] * (players - 2)
        return [f"seat {(self.seat + offset) % players}" for offset in range(1, players)]

    @property
    def best_place(self) -> int:
        """The place that counts as a win: the best one that no seat has taken."""
        return _best_free(self.places)

    def estimate(self, move: Move) -> Estimate:
        """The estimate for one of the legal moves."""
        return {row.card: row for row in self.cards}[move]

    def to_rows(self) -> list[dict[str, Any]]:
        """The fields of each `Estimate`, and whether it is the agent's choice."""
        return [asdict(row) | {"chosen": row.card == self.choice} for row in self.cards]

    def summary(self) -> Summary:
        """A row for each legal move, then the agent's choice and what the wins rest on."""
        drawn = "drawn as the others' moves make them likely, and " if self.holders else "each "
        method = (
            f"Wins are over {self.redeals:,} redeals of the hidden cards, {drawn}"
            f"played out with {cast_of(self.playout_players)}."
        )
        if self.rules.finish == "places":
            method += " Places are scored, so moves are compared by their mean place."
        if self.best_place > 1:
            method += f" A win here is {ordinal(self.best_place)} place, the best that is left."
        drew = "draws by these probabilities, and this time " if self.samples else ""
        notes = [f"{self.agent} {drew}{does(self.choice)}.", method]
        return Summary([self._cells(row) for row in self.cards], notes)

    def holders_summary(self) -> Summary:
        """`holders` in percent, laid out as the table is: a row for each suit and seat."""
        chances = {str(card): each for card, each in self.holders.items()}

        def cell(card: str, offset: int) -> str:
            return f"{100 * chances[card][offset]:.0f}" if card in chances else ""

        ranks = [card[0] for card in cards_in(self.rules.deck) if card.suit == "D"]
        rows: list[Cells] = [
            {"Suit": suit, "Held by": name, **{rank: cell(rank + suit, i) for rank in ranks}}
            for suit in SUITS
            for i, name in enumerate(self.others)
            if self.hand_sizes[i] and any(card.suit == suit for card in self.holders)
        ]
        return Summary(rows, ["The chance, in percent, that each seat holds each hidden card."])

    def _repr_html_(self) -> str:
        return super()._repr_html_() + (self.holders_summary().to_html() if self.holders else "")

    def _cells(self, row: Estimate) -> Cells:
        lead, reach, _ = row.margin()
        against = f"{row.figure(lead, '+')} +/- {row.figure(reach)}"
        agreeing = [name for name, move in self.heuristics.items() if move == row.card]
        return {
            "Card": row.card,
            "Probability": f"{row.probability:.1%}",
            "Wins": f"{row.win_rate:.1%}",
            "95% interval": f"{100 * row.low:.1f} to {row.high:.1%}",
            "Place": None if row.place is None else f"{row.place:.2f}",
            f"Against {self.choice}": "chosen" if row.card == self.choice else against,
            "Heuristics": ", ".join(agreeing),
        }


def explain(
    agent: AgentLike | None,
    position: Game | str | os.PathLike[str],
    *,
    game: int | None = None,
    move: int | None = None,
    players: int | None = None,
    hand_sizes: Sequence[int] | None = None,
    redeals: int = 20_000,
    seed: int = 0,
) -> Explanation:
    """Weigh each legal move of a position, from what the seat on turn can see.

    `position` is a `Game`, a record file (`game` counts from 1) or an input.txt. In a game, `move`
    counts from 1 with the passes; it defaults to the next one, or in a finished game to the first
    with a choice. An input.txt is taken to have 4 `players`, with hands as even as can be unless
    `hand_sizes` gives them, from the next seat on. With `sleuth`, the redeals and the playouts are
    its own, and the result says who probably holds each hidden card. With None for the agent, the
    best built-in one that can see the position is asked.
    """
    key, redeals = stream(seed, "explain"), check_redeals(redeals)
    if not isinstance(position, Game | str | os.PathLike):
        raise UserError(f"A position is a Game or a file's path, not {type(position).__name__}.")
    if not isinstance(position, Game):
        path = Path(position)
        path = path / "input.txt" if path.is_dir() else path
        if not positions.holds_records(path):
            if (game, move) != (None, None):
                raise UserError(
                    f"{path} holds one position. Leave out {option('game')} and {option('move')}."
                )
            bare = input_views(path, seed)
            sizes = positions.assumed_sizes(bare[0], players, positions.stated_sizes(hand_sizes))
            return _explain_input(agent, bare, sizes, redeals)
        position = positions.recorded_game(path, 1 if game is None else game).game
    if positions.stated_sizes(hand_sizes) or players not in (None, position.players):
        flags = f"{option('players')} and {option('hand_sizes')}"
        raise UserError(f"A game has its own hand sizes. Leave out {flags}.")
    history = position.history
    if move is None:
        unfinished = position.winner is None
        move = len(history) + 1 if unfinished else min(positions.choices(position), default=1)
    earlier = positions.before_move(position, move)
    games = Games.of([earlier], key)
    views = games.views(games.all_rows())
    played = action_name(position.state.moves[move - 1]) if move <= len(history) else None
    weighed = _weigh(_asked(agent, views), views, views, redeals)
    stranded = cards_in(earlier.state.stranded)
    return replace(weighed, move=move, seat=earlier.turn, played=played, stranded=stranded)


def _explain_input(
    named: AgentLike | None, bare: Views, sizes: Sequence[int], redeals: int
) -> Explanation:
    """The agent sees only what the file holds, as in `sevens move`, unless it needs the sizes."""
    rows = bare.rows.copy()
    rows["players"], rows["knows"] = len(sizes) + 1, Knowledge.STANDING
    rows["sizes"][0, : len(sizes) + 1] = [len(bare[0].hand), *sizes]
    sized = Views(rows)
    agent = _asked(named, sized)
    check_knowledge(agent, sized.knows, "Ask about a recorded game, or ask another agent.")
    return _weigh(agent, sized if needs(agent).knowledge > bare.knows else bare, sized, redeals)


def _asked(agent: AgentLike | None, views: Views) -> Agent:
    if agent is None:
        return best_agent(views.rules, views.knows, players=views[0].players)
    return load(agent)


def _best_free(places: Sequence[int | None]) -> int:
    return next(place for place in count(1) if place not in places)


def _weigh(agent: Agent, shown: Views, sized: Views, redeals: int) -> Explanation:
    view, rules = sized[0], sized.rules
    check_rules(agent, rules)
    choice, probabilities = _opinion(agent, shown)
    method = _method(agent, rules, view.players)
    deals, places = places_played_out(sized.rows[0], redeals, method)
    infers = method.models is not None
    compared = (*COMPARED, "miser") if rules.passes else COMPARED
    weigh = partial(
        estimate, goal=_best_free(view.places), to_places=rules.finish == "places", chained=infers
    )
    return Explanation(
        agent=agent.name,
        choice=action_name(choice),
        cards=tuple(
            weigh(action, float(probabilities[action]), places, choice)
            for action in np.flatnonzero(sized.action_masks()).tolist()
        ),
        heuristics={name: action_name(ask(Heuristic(name), sized)[0]) for name in compared},
        redeals=len(places),
        hand=view.hand,
        table=view.table,
        hand_sizes=view.hand_sizes[1:],
        ruled_out=view.ruled_out[1:],
        rules=rules,
        passes_left=view.passes_left,
        places=view.places,
        samples=bool(getattr(agent, "sample", False)),
        holders=holders(deals[:, 1:] & ~sized.rows["table"]) if infers else {},
        playout_players=tuple(
            "blocker" if player.name == "miser" and not rules.passes else player.name
            for player in method.players
        ),
    )


def _method(agent: Agent, rules: Rules, players: int) -> Method:
    """Where seats may pass, wins among `smarty`, which never chooses to, would say little."""
    if isinstance(agent, Sleuth):
        return agent.method_under(rules, players)
    return among_experts(rules, players) if rules.passes else UNIFORM


def _opinion(agent: Agent, views: Views) -> tuple[int, Floats]:
    """The agent's action for one view, and its preference for each action."""
    actions = ask(agent, views)
    if not views.allows(actions).all():
        raise UserError(f"{agent.name} gave no playable card. Mend it, or ask another agent.")
    choice, stated = int(actions[0]), preferences(agent, views)
    return choice, np.eye(ACTIONS, dtype=np.float32)[choice] if stated is None else stated[0]
