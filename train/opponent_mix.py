"""Who sits beside the learner: itself, its past snapshots, and fixed agents."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..agents import Agent, load
from ..agents.agent import check_rules
from ..agents.names import located
from ..agents.policy import Policy
from ..agents.seating.lineups import ANY_SEAT, Opponents, OpponentsLike, draw_seats, thresholds_of
from ..agents.seating.roster import CALLER
from ..nets.kinds.architecture import Weights
from ..rules.core import MAX_PLAYERS
from ..rules.game_batch import Games
from ..support.compiled import Ints
from ..support.errors import UserError
from .algorithms.batch import Batch
from .settings import NAMES, Settings, rules_of
from .settings.opponent_weights import POOL, SELF

# The share of a snapshot's record that is kept when new games are added: the learner moves on.
_MEMORY = 0.8
# Wins granted to both sides, so that a snapshot with few games counts as the learner's equal.
_PRIOR_WINS = 20.0


@dataclass
class Snapshot:
    """A frozen copy of the learner, and its recent record against the live one."""

    policy: Policy
    steps: int
    wins: float = 0.0
    losses: float = 0.0

    @property
    def odds(self) -> float:
        """How often one of its seats wins, for each win of one of the learner's."""
        return (self.wins + _PRIOR_WINS) / (self.losses + _PRIOR_WINS)

    @property
    def rating(self) -> float:
        """Its rating on the league's scale, with the learner at 0."""
        return float(400 * np.log10(self.odds))


@dataclass(frozen=True)
class Lineups:
    """Who may sit with the learner in G games."""

    players: Ints
    """[G]"""
    opponents: list[Agent]
    snapshot: int | None
    """Which of the pool is the last of `opponents`, if any is."""
    thresholds: NDArray[np.float64]
    """[6, fixed agents + 2]: for each place after the learner, running sums of the chances of the
    fixed agents, the pool and the learner itself."""
    alike: Ints
    """The games in which every place gets whoever was drawn for the first."""

    def seats_of(self, games: Games) -> Ints:
        """[G, 7]: CALLER for the learner, who has a seat in every game, or else an opponent."""
        seats = np.empty((len(games), MAX_PLAYERS), np.int64)
        first_seats = np.empty(len(games), np.int64)
        draw_seats(games.state, games.all_rows(), ANY_SEAT, self.thresholds, first_seats, seats)
        rows, own = self.alike, first_seats[self.alike]
        seats[rows] = seats[rows, (own + 1) % self.players[rows], None]
        seats[rows, own] = CALLER
        seats[seats == self.thresholds.shape[1] - 1] = CALLER
        return seats


class OpponentMix:
    """Draws the line-ups of training games, and keeps the pool."""

    def __init__(self, settings: Settings, origin: Path = Path()) -> None:
        self._settings, self._origin = settings, origin
        self.pool: list[Snapshot] = []
        weights = {name: weight for name, weight in settings.opponents.items() if weight}
        pool, own = weights.pop(POOL, 0.0), weights.pop(SELF, 0.0)
        fixed = [_fixed_opponent(located(name, origin)) for name in weights]
        self._use(fixed, np.tile([*weights.values(), pool, own], (MAX_PLAYERS - 1, 1)))

    def replace_all(self, opponents: OpponentsLike) -> None:
        """From now on seat only these agents, which are given as an environment takes them."""
        found = partial(located, origin=self._origin)
        if isinstance(opponents, dict):
            opponents = {found(a) if isinstance(a, str) else a: w for a, w in opponents.items()}
        elif isinstance(opponents, list):
            opponents = [found(each) if isinstance(each, str) else each for each in opponents]
        elif isinstance(opponents, str):
            opponents = found(opponents)
        given = Opponents.of(opponents, max(self._settings.players))
        chances = np.diff(given.thresholds, prepend=0)
        self._use(given.agents, np.pad(chances, [(0, 0), (0, 2)]))

    def _use(self, fixed: list[Agent], chances: NDArray[np.float64]) -> None:
        for agent in fixed:
            check_rules(agent, rules_of(self._settings))
        self._fixed, self._thresholds = fixed, thresholds_of(chances)
        self.uses_pool = bool(chances[:, -2].any())

    def add_snapshot(self, learner: Policy, steps: int, weights: Weights | None = None) -> Snapshot:
        """Freeze the learner, or other weights, into the pool. A full pool drops its oldest."""
        snapshot = Snapshot(learner.snapshot(weights), steps)
        self.pool = [*self.pool, snapshot][-self._settings.pool_size :]
        return snapshot

    def pool_chances(self) -> NDArray[np.float64]:
        """How likely each snapshot is to be drawn: as the square of its odds."""
        weights = np.array([snapshot.odds for snapshot in self.pool]) ** 2
        return np.asarray(weights / weights.sum())

    def draw(self, games: int, rng: np.random.Generator) -> Lineups:
        """The table sizes and the opponents of a batch.

        One snapshot plays all the pool's seats of a batch, since each network costs a call a turn.
        """
        players = rng.choice(self._settings.players, games)
        agents, drawn, alike = self._fixed, None, np.zeros(0, np.int64)
        if self.uses_pool:
            drawn = int(rng.choice(len(self.pool), p=self.pool_chances()))
            agents = [*agents, self.pool[drawn].policy]
        if self._settings.alike:
            alike = np.flatnonzero(rng.random(games) < self._settings.alike)
        return Lineups(players, agents, drawn, self._thresholds, alike)

    def pool_results(self, lineups: Lineups, batch: Batch) -> NDArray[np.float64]:
        """[pool, 2]: each snapshot's wins and losses against the learner in these games.

        Each win counts once for every seat of the other side, which evens out unequal numbers.
        """
        results = np.zeros((len(self.pool), 2))
        if lineups.snapshot is not None:
            mine, its = batch.held_by(CALLER), batch.held_by(len(batch.opponents) - 1)
            won = batch.games.state["winner"][:, None] == np.arange(MAX_PLAYERS)
            results[lineups.snapshot] = (
                (its & won).sum(axis=1) @ mine.sum(axis=1),
                (mine & won).sum(axis=1) @ its.sum(axis=1),
            )
        return results

    def record(self, results: NDArray[np.float64]) -> None:
        """Add `pool_results` to the snapshots' records."""
        for snapshot, (wins, losses) in zip(self.pool, results.tolist(), strict=True):
            if wins or losses:
                snapshot.wins = _MEMORY * snapshot.wins + wins
                snapshot.losses = _MEMORY * snapshot.losses + losses


def _fixed_opponent(name: str) -> Agent:
    try:
        return load(name)
    except UserError as error:
        if name in NAMES:
            raise UserError(f"{name} is a setting. Move it above [opponents].") from error
        form = f"{SELF}@3 {POOL}@1 smarty@1"
        raise UserError(f"{error} Opponents are listed as in: {form}.") from error
