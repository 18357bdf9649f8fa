"""Who sits beside the learner: itself, its past snapshots, and fixed agents."""

import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..agents import Agent, load
from ..agents.policy import Policy
from ..agents.seating import CALLER
from ..rules.core import MAX_PLAYERS
from ..support.compiled import Ints
from ..support.errors import UserError
from .collector import Rollout
from .settings import POOL, SELF, Settings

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
    """The seats of one batch of games."""

    players: Ints
    seats: Ints
    opponents: list[Agent]
    snapshot: int | None
    """Which of the pool sits as the last of `opponents`, if any does."""


class Opponents:
    """Draws the line-ups of training games, and keeps the pool."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        weights = {name: weight for name, weight in settings.opponents.items() if weight}
        shares = [weights.pop(POOL, 0.0), weights.pop(SELF, 0.0)]
        self._fixed = [_fixed_opponent(name) for name in weights]
        self._chances = np.array([*weights.values(), *shares])
        self._chances /= self._chances.sum()
        self.uses_pool = shares[0] > 0
        self.pool: list[Snapshot] = []

    def add_snapshot(self, learner: Policy, steps: int) -> Snapshot:
        """Freeze a copy of the learner into the pool, in place of the oldest if it is full."""
        network = copy.deepcopy(learner.network).eval().requires_grad_(False)
        snapshot = Snapshot(Policy(network, learner.architecture, learner.options), steps)
        self.pool = [*self.pool, snapshot][-self._settings.pool_size :]
        return snapshot

    def pool_chances(self) -> NDArray[np.float64]:
        """How likely each snapshot is to be drawn: as the square of its odds."""
        weights = np.array([snapshot.odds for snapshot in self.pool]) ** 2
        return np.asarray(weights / weights.sum())

    def draw(self, games: int, rng: np.random.Generator) -> Lineups:
        """One seat of each game is the learner's, and the others are drawn by their weights.

        One snapshot plays all the pool's seats of a batch, since each network costs a call a turn.
        """
        players = rng.choice(self._settings.players, games)
        kinds = [*range(len(self._fixed) + 1), CALLER]
        seats = rng.choice(kinds, (games, MAX_PLAYERS), p=self._chances)
        seats[np.arange(games), rng.integers(players)] = CALLER
        if not self.uses_pool:
            return Lineups(players, seats, self._fixed, None)
        drawn = int(rng.choice(len(self.pool), p=self.pool_chances()))
        return Lineups(players, seats, [*self._fixed, self.pool[drawn].policy], drawn)

    def pool_results(self, lineups: Lineups, rollout: Rollout) -> NDArray[np.float64]:
        """[pool, 2]: each snapshot's wins and losses against the learner in these games.

        Each win counts once for every seat of the other side, which evens out unequal numbers.
        """
        results = np.zeros((len(self.pool), 2))
        if lineups.snapshot is not None:
            seated = np.arange(MAX_PLAYERS) < lineups.players[:, None]
            mine = seated & (lineups.seats == CALLER)
            its = seated & (lineups.seats == len(self._fixed))
            won = rollout.games.state["winner"][:, None] == np.arange(MAX_PLAYERS)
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
        if hasattr(Settings, name):
            raise UserError(f"{name} is a setting. Move it above [opponents].") from error
        form = f"{SELF}@3 {POOL}@1 smarty@1"
        raise UserError(f"{error} Opponents are listed as in: {form}.") from error
