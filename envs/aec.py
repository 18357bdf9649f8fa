"""The PettingZoo AEC environment: the caller plays every seat, one turn at a time."""

from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from ..render.frames import RENDER_METADATA, Frame
from ..rules.cards import ACTIONS
from ..rules.core import MAX_PLAYERS, legal_actions
from ..rules.engine import GAME, NO_WINNER, play
from ..rules.observations import TABLE, mark, write_legal
from ..rules.options import ENV_VERSION
from ..support.compiled import Floats, Rows, kernel, unchecked
from ..support.errors import UserError
from .spaces import QuickDiscrete, as_action, unit_box
from .tables import ResetOptions, Tables, game_options, observe_seat

Observation = dict[str, Rows]

# Where the parts of `state()` start. It begins with every seat's hand.
STATE_TURN = MAX_PLAYERS * 52
STATE_PUBLIC = STATE_TURN + MAX_PLAYERS


class SevensAECEnv(AECEnv[str, Observation, Any]):  # type: ignore[misc]
    """Sevens for agents `player_0`, `player_1` and so on. It takes the keywords of `Options`."""

    metadata = RENDER_METADATA | {"name": f"sevens_v{ENV_VERSION}", "is_parallelizable": False}

    def __init__(self, *, render_mode: str | None = None, **options: Any) -> None:
        self.options = game_options({"skip": "nothing"} | options)
        self.render_mode = render_mode
        self._tables = Tables(1, self.options, render_mode)
        size = self._tables.observation_size
        self.possible_agents = [f"player_{seat}" for seat in range(max(self.options.sizes))]
        self.agents: list[str] = []
        self.infos: dict[str, dict[str, Any]] = {}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=unit_box(size), action_mask=spaces.Box(0, 1, (ACTIONS,), np.int8)
            )
            for agent in self.possible_agents
        }
        self.action_spaces = {agent: QuickDiscrete() for agent in self.possible_agents}
        self.state_space = unit_box(STATE_PUBLIC + size - TABLE)
        self._seats: dict[str, int] = {}
        self._steps = 0

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: ResetOptions = None) -> None:
        """Deal a new game: `options["hands"]`, or else the seed's next."""
        self._tables.reset(self._tables.rows, seed, options)
        game = self._tables.games.state[0]
        self.agents = self.possible_agents[: game["players"]]
        self._seats = {agent: seat for seat, agent in enumerate(self.agents)}
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"illegal_move": False} for agent in self.agents}
        # Skipping cannot end a game: once the sevens are down, someone holds two of 8 open cards.
        self.agent_selection = self.agents[game["turn"]]
        self._steps += 1

    def step(self, action: Any) -> None:
        """Take the selected agent's turn, or with None retire it from a finished game."""
        tables = self._tables
        if not self.agents:
            self._refuse_without_game()
        agent = self.agent_selection
        self._steps += 1
        if self.terminations[agent]:
            self._retire(action)
            return
        action = as_action(action)
        if self.options.illegal == "raise":
            tables.refuse_illegal(tables.rows, np.array([action]))
        illegal, seat, winner = _take_turn(tables.games.state, action)
        if self.options.skip != "nothing":
            tables.seating.run(tables.rows)
            game = tables.games.state[0]
            seat, winner = game["turn"], game["winner"]
        self.agent_selection = self.agents[seat]
        self.infos[agent] = {"illegal_move": illegal}
        if winner != NO_WINNER:
            self._pay_out(int(winner))
        if illegal:
            tables.warn_of_illegal(depth=2)
        if self.render_mode:
            tables.show(tables.rows)

    def observe(self, agent: str) -> Observation:
        """What an agent sees. Its mask is all zero unless it is on turn."""
        seat = self._seats.get(agent)
        if seat is None:
            self._tables.require_start()
            raise UserError(f"{agent!r} is not at this table. Use one of {', '.join(self._seats)}.")
        observation = np.empty(self._tables.observation_size, np.float32)
        mask = np.empty(ACTIONS, np.int8)
        _observe(self._tables.games.state, seat, observation, mask)
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            self._refuse_without_game()
        agent = self.agent_selection
        observation = self.observe(agent) if observe else None
        reward, info = self._cumulative_rewards[agent], self.infos[agent]
        return observation, reward, self.terminations[agent], self.truncations[agent], info

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """Each agent in turn, until all have retired."""
        self._tables.require_start()
        return self._turns(max_iter)

    def state(self) -> Floats:
        """Every hand, whose turn it is, and the public part of `player_0`'s observation."""
        public = self.observe(self.possible_agents[0])["observation"][TABLE:]
        return np.concatenate([_hands_and_turn(self._tables.games.state), public])

    def render(self) -> Frame:
        """The table, with every hand face up."""
        return self._tables.render(0)

    def close(self) -> None:
        """There is nothing to release."""

    def _refuse_without_game(self) -> NoReturn:
        self._tables.require_start()
        raise UserError("The game is over. Call reset() to deal another.")

    def _turns(self, limit: int) -> Iterator[str]:
        while self.agents and limit > 0:
            steps, limit = self._steps, limit - 1
            yield self.agent_selection
            if self._steps == steps and limit > 0:
                raise UserError("agent_iter() would go on for ever. Call step() in each round.")

    def _pay_out(self, winner: int) -> None:
        games, agents = self._tables.games, self.agents
        payoffs = games.payoffs(self._tables.rows, self.options.reward)[0].tolist()
        left = [hand.bit_count() for hand in games.state["hands"][0, : len(agents)].tolist()]
        self.rewards = dict(zip(agents, payoffs, strict=False))
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(agents, True)
        for agent in agents:
            self.infos[agent] = self.infos[agent] | {"winner": winner, "cards_left": left.copy()}

    def _retire(self, action: Any) -> None:
        if action is not None:
            raise UserError(f"The game is over, so {self.agent_selection} must step with None.")
        self._was_dead_step(None)


@unchecked(np.empty(1, GAME), 0)
def _take_turn(games: Rows, action: int) -> tuple[bool, int, int]:
    game = games[0]
    return play(game, action), game.turn, game.winner


@unchecked(np.empty(1, GAME), 0, np.empty(1, np.float32), np.empty(1, np.int8))
def _observe(games: Rows, seat: int, observation: Floats, mask: Rows) -> None:
    game = games[0]
    mask[:] = 0
    observe_seat(game, seat, observation)
    if seat == game.turn and game.winner == NO_WINNER:
        write_legal(legal_actions(game), mask)


@kernel
def _hands_and_turn(games: Rows) -> Floats:
    game, out = games[0], np.zeros(STATE_PUBLIC, np.float32)
    for seat in range(game.players):
        mark(game.hands[seat], out, 52 * seat)
    out[STATE_TURN + game.turn] = game.winner == NO_WINNER
    return out
