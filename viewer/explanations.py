"""What an agent makes of a position, beside what playouts and the heuristics make of it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..agents.agent import Agent
from ..agents.heuristics import Heuristic
from ..agents.hosting.protocol import Position, read_input
from ..agents.loading import AgentLike, load
from ..agents.search import Search, winning_cards
from ..rules.cards import ACTIONS, CARDS, Card
from ..rules.game import Game
from ..rules.game_batch import Games
from ..rules.view_batch import Knowledge, Views, position_views
from ..support.chance import stream
from ..support.compiled import Floats, Ints
from ..support.errors import UserError
from . import positions

COMPARED = ("smarty", "blocker", "outermost")


@dataclass(frozen=True)
class Estimate:
    """One playable card. Rates are fractions, and intervals are 95%."""

    card: Card
    probability: float
    """The agent's preference for it."""
    win_rate: float
    """The share of redeals that laying it won."""
    low: float
    high: float
    lead: float
    """Its win rate less that of the agent's choice. Shared redeals make this the finer measure."""
    lead_low: float
    lead_high: float


@dataclass(frozen=True)
class Explanation:
    """The result of `explain`."""

    agent: str
    choice: Card
    """The card that the agent lays."""
    cards: tuple[Estimate, ...]
    heuristics: dict[str, Card]
    """The card that each heuristic lays."""
    redeals: int
    hand: tuple[Card, ...]
    table: tuple[Card, ...]
    hand_sizes: tuple[int, ...]
    """Of the other seats, from the next one on. For an input.txt they are assumed."""
    ruled_out: tuple[tuple[Card, ...], ...]
    """For the same seats, the cards not yet laid that their passes show they do not hold."""
    move: int | None = None
    """Which move of the game this is. With `seat`, it is None for an input.txt."""
    seat: int | None = None
    played: Card | None = None
    """The card that was in fact laid, if the game went on."""


def explain(
    agent: AgentLike,
    position: Game | str | os.PathLike[str],
    *,
    game: int | None = None,
    move: int | None = None,
    players: int | None = None,
    hand_sizes: Sequence[int] | None = None,
    redeals: int = 20_000,
    seed: int = 0,
) -> Explanation:
    """Weigh each playable card of a position, from what the seat on turn can see.

    `position` is a `Game`, a record file (`game` counts from 1) or an input.txt. In a game, `move`
    counts from 1 with the passes; it defaults to the next one, or in a finished game to the first
    with a choice. An input.txt is taken to have 4 `players`, with hands as even as can be unless
    `hand_sizes` gives them, from the next seat on.
    """
    key = stream(seed, "explain")
    if not isinstance(position, Game):
        path = Path(position)
        path = path / "input.txt" if path.is_dir() else path
        if not positions.holds_records(path):
            if (game, move) != (None, None):
                raise UserError(f"{path} holds one position. Leave out --game and --move.")
            read = read_input(path)
            read.warn_of_doubled()
            sizes = positions.assumed_sizes(read, players, hand_sizes)
            return _explain_input(load(agent), read, sizes, redeals, seed)
        position = positions.recorded_game(path, 1 if game is None else game).game
    if hand_sizes or players not in (None, position.players):
        raise UserError("A game has its own hand sizes. Leave out --players and --hand-sizes.")
    history = position.history
    if move is None:
        unfinished = position.winner is None
        move = len(history) + 1 if unfinished else min(positions.choices(position), default=1)
    earlier = positions.before_move(position, move)
    games = Games.of([earlier], key)
    views = games.views(games.all_rows())
    played = history[move - 1][1] if move <= len(history) else None
    weighed = _weigh(load(agent), views, views, redeals)
    return replace(weighed, move=move, seat=earlier.turn, played=played)


def _explain_input(
    agent: Agent, position: Position, sizes: Sequence[int], redeals: int, seed: int
) -> Explanation:
    """The agent sees only what the file holds, as in `sevens move`. Search needs the sizes too."""
    bare = position_views([position.hand], [position.table], seed)
    sized = Views(bare.rows.copy())
    sized.rows["players"], sized.rows["knows"] = len(sizes) + 1, Knowledge.STANDING
    sized.rows["sizes"][0, : len(sizes) + 1] = [position.hand.bit_count(), *sizes]
    if isinstance(agent, Search):
        agent.base.act(bare)  # A base that needs the game's history refuses here.
        return _weigh(agent, sized, sized, redeals)
    return _weigh(agent, bare, sized, redeals)


def _weigh(agent: Agent, shown: Views, sized: Views, redeals: int) -> Explanation:
    view = sized[0]
    winning = winning_cards(sized.rows[0], redeals)
    choice, probabilities = _ask(agent, shown)
    return Explanation(
        agent=agent.name,
        choice=choice,
        cards=tuple(
            _estimate(card, float(probabilities[card.action]), winning, choice)
            for card in view.playable
        ),
        heuristics={name: CARDS[Heuristic(name).act(sized)[0]] for name in COMPARED},
        redeals=len(winning),
        hand=view.hand,
        table=view.table,
        hand_sizes=view.hand_sizes[1:],
        ruled_out=view.ruled_out[1:],
    )


def _ask(agent: Agent, views: Views) -> tuple[Card, Floats]:
    answer = np.asarray(agent.act(views)).tolist()
    choice = next((card for card in views[0].playable if answer == [card.action]), None)
    if choice is None:
        raise UserError(f"{agent.name} gave no playable card. Mend it, or ask another agent.")
    probabilities = agent.probabilities(views)
    if probabilities is None:
        return choice, (np.arange(ACTIONS) == choice.action).astype(np.float32)
    if probabilities.shape != (1, ACTIONS) or not np.isfinite(probabilities).all():
        raise UserError(f"{agent.name}: probabilities() must return {ACTIONS} numbers a view.")
    return choice, probabilities[0]


def _estimate(card: Card, probability: float, winning: Ints, choice: Card) -> Estimate:
    from scipy.stats import binomtest

    wins = winning >> card.action & 1
    low, high = binomtest(int(wins.sum()), len(wins)).proportion_ci(method="wilson")
    leads = wins - (winning >> choice.action & 1)
    lead = float(leads.mean())
    # One imagined split keeps two cards that never differed from looking certainly equal.
    reach = 0.0 if card == choice else 1.96 * (np.count_nonzero(leads) + 1) ** 0.5 / len(wins)
    return Estimate(
        card,
        probability,
        win_rate=float(wins.mean()),
        low=float(low),
        high=float(high),
        lead=lead,
        lead_low=max(lead - float(reach), -1.0),
        lead_high=min(lead + float(reach), 1.0),
    )
