"""The self-play environment: thousands of tables at which the caller plays every seat."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from ..agents.agent import check_rules
from ..agents.loading import AgentLike
from ..agents.seating.lineups import load_distinct
from ..agents.seating.loop import Seating
from ..agents.seating.roster import CALLER
from ..render.frames import Frame
from ..rules.cards import ACTIONS
from ..rules.core import MAX_PLAYERS, NO_WINNER
from ..support.compiled import Flags, Floats, Ints
from ..support.errors import UserError
from .bases import TablesEnv
from .boundary import ResetOptions, as_request, as_seat, brief, game_options
from .spaces import Masks, unit_box
from .tables import Seen, Tables


@dataclass(frozen=True, kw_only=True)
class Choices:
    """The next choice at each of N tables, and the games that ended on the way to it."""

    observations: Floats
    """[N, size]: what the seat that must choose sees."""
    action_masks: Masks
    """[N, 53]: its legal actions."""
    seats: Ints
    """[N]: the seat that must choose."""
    players: Ints
    """[N]: the size of its table."""
    ended: Flags
    """[N]: whether the step finished a game. The fields above then belong to a new deal."""
    rewards: Floats
    """[N, 7]: what that game paid each seat. Zero for empty seats, and where no game ended."""
    winners: Ints
    """[N]: the seat that won that game, or -1."""
    illegal_move: Flags
    """[N]: whether the step's action was replaced."""


class SelfPlayEnv(TablesEnv):
    """Tables that each wait for one choice, whichever seat's it is. See `make_self_play_env`."""

    def __init__(
        self,
        num_envs: int,
        agents: Mapping[int, AgentLike] | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._tables = Tables(num_envs, game_options(options, ["agents"]), render_mode)
        self.num_envs = int(num_envs)
        self.single_observation_space = unit_box(self._tables.observation_size)
        self.single_action_space = Discrete(ACTIONS)
        if agents is not None:
            self._seat_agents(agents)

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> Choices:
        """Deal at every table: `options["hands"]`, or else the seed's next games."""
        tables, request = self._tables, as_request(options, self.options)
        illegal, ended = np.zeros((2, self.num_envs), np.bool_)
        with tables.lock:
            seen = tables.reset(tables.rows, seed, request)
            return self._choices(seen, illegal, ended, *self._blank_results())

    def step(self, actions: Any) -> Choices:
        """Make a move at every table, and play on to each one's next choice."""
        tables, (rewards, winners) = self._tables, self._blank_results()
        with tables.lock:
            moved = tables.move(actions)
            rows = moved.ended_rows
            rewards[rows], winners[rows] = moved.payoffs, tables.games.state["winner"][rows]
            moved.seen.replace_rows(rows, tables.reset(rows))
            return self._choices(moved.seen, moved.illegal, moved.ended, rewards, winners)

    def render(self) -> tuple[Frame, ...] | None:
        """Every table, with every hand face up."""
        return self._tables.render_all()

    def close(self) -> None:
        """There is nothing to release."""

    def _seat_agents(self, given: Mapping[int, AgentLike]) -> None:
        if not isinstance(given, Mapping):
            raise UserError(f"agents is a dict by seat, as in {{1: 'smarty'}}, not {brief(given)}.")
        tables = self._tables
        agents, indices = load_distinct(list(given.values()))
        for agent in agents:
            check_rules(agent, self.options.rules)
        seats = tables.seating.seats
        for seat, index in zip(given, indices, strict=True):
            seats[:, as_seat(seat, tables.most_players)] = index
        smallest = min(self.options.players)
        if CALLER not in seats[0, :smallest]:
            raise UserError(f"agents fill the table of {smallest}. Leave a seat for yourself.")
        tables.seating = Seating(tables.games, agents, seats, self.options.skip)

    def _blank_results(self) -> tuple[Floats, Ints]:
        return np.zeros((self.num_envs, MAX_PLAYERS), np.float32), np.full(self.num_envs, NO_WINNER)

    def _choices(
        self, seen: Seen, illegal: Flags, ended: Flags, rewards: Floats, winners: Ints
    ) -> Choices:
        return Choices(
            observations=seen.observations,
            action_masks=seen.masks,
            seats=seen.seats,
            players=self._tables.players,
            ended=ended,
            rewards=rewards,
            winners=winners,
            illegal_move=illegal,
        )


def make_self_play_env(
    num_envs: int = 256, *, agents: Mapping[int, AgentLike] | None = None, **options: Any
) -> SelfPlayEnv:
    """`num_envs` tables at which the caller plays every seat, and each seat is paid once a game.

    `agents` puts fixed agents in some seats, as in `{1: "smarty"}`. The other keywords are
    `render_mode` and those of `Options`. `reset` and `step` each return the next `Choices`.
    """
    return SelfPlayEnv(num_envs, agents, **options)
