"""The PettingZoo AEC environment: the caller plays every seat, one turn at a time."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, NoReturn

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from ..render.frames import RENDER_METADATA, Frame
from ..rules.cards import ACTIONS
from ..rules.core import MAX_PLAYERS, NO_WINNER
from ..rules.observations import TABLE
from ..support.compiled import Floats, Rows
from ..support.errors import UserError
from .bases import TablesEnv
from .boundary import ResetOptions, as_action, as_keys, as_request, brief, game_options
from .kernels import NOTHING, ONLY_A_PASS, observe_first, play_first
from .spaces import QuickDiscrete, observation_space, unit_box
from .tables import Info, Tables

Observation = dict[str, Rows]

# Where the parts of `state()` start. It begins with every seat's hand.
STATE_TURN = MAX_PLAYERS * 52
STATE_PUBLIC = STATE_TURN + MAX_PLAYERS


class ByAgent(dict[str, Any]):
    """Values for the agents at the table, which also answers for the `undealt` ones.

    PettingZoo wants just the live agents as keys, yet libraries look up every possible agent.
    """

    undealt: dict[str, Any]

    def __missing__(self, agent: str) -> Any:
        return self.undealt[agent]

    def __contains__(self, agent: object) -> bool:
        return super().__contains__(agent) or agent in self.undealt


def by_agent(values: dict[str, Any], undealt: Iterable[str], blank: Any) -> dict[str, Any]:
    """`values`, with `blank` for whoever asks about an agent that was not dealt in."""
    if not undealt:
        return values
    answers = ByAgent(values)
    answers.undealt = dict.fromkeys(undealt, blank)
    return answers


class SevensAECEnv(TablesEnv, AECEnv[str, Observation, Any]):  # type: ignore[misc]
    """Sevens for agents `player_0`, `player_1` and so on. It takes the keywords of `Options`.

    `observation_keys` name an observation's two parts. With `ask_every_seat`, a seat that was
    never asked for a move is asked for one pass before the game pays out, since some libraries pay
    only agents that have acted.
    """

    metadata = RENDER_METADATA | {"name": "sevens_v1", "is_parallelizable": False}

    def __init__(
        self,
        *,
        render_mode: str | None = None,
        observation_keys: tuple[str, str] = ("observation", "action_mask"),
        ask_every_seat: bool = True,
        **options: Any,
    ) -> None:
        given = {"skip": "nothing"} | options
        game = game_options(given, ["observation_keys", "ask_every_seat"])
        self._keys, self._asks_every_seat = as_keys(observation_keys), bool(ask_every_seat)
        self._tables = Tables(1, game, render_mode)
        size = self._tables.observation_size
        self.possible_agents = [f"player_{seat}" for seat in range(self._tables.most_players)]
        self.agents: list[str] = []
        self.undealt: list[str] = []
        """The possible agents that have no seat in this game."""
        self.infos: dict[str, Info] = {}
        self.observation_spaces = {
            agent: observation_space(size, self._keys) for agent in self.possible_agents
        }
        self.action_spaces = {agent: QuickDiscrete() for agent in self.possible_agents}
        self.state_space = unit_box(STATE_PUBLIC + size - TABLE)
        # Copying an array is quicker than making one.
        self._no_observation, self._no_mask = np.zeros(size, np.float32), np.zeros(ACTIONS, np.int8)
        self._seats: dict[str, int] = {}
        self._unasked: list[str] = []
        self._steps = 0

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state
        for space in self.action_spaces.values():
            space.__class__ = QuickDiscrete

    @property
    def lock(self) -> AbstractContextManager[object]:
        """What a thread holds to make several calls with no other thread's between them."""
        return self._tables.lock

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """An agent's observations: a dict of the observation and its action mask."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """An agent's actions: a card's index from 0 to 51, or 52 to pass."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: ResetOptions = None) -> None:
        """Deal a new game: `options["hands"]`, or else the seed's next."""
        tables = self._tables
        with tables.lock:
            tables.deal(tables.rows, seed, as_request(options, self.options))
            if tables.options.skip != "nothing":
                tables.seating.run(tables.rows)
            tables.show(tables.rows)
            game = tables.games.state[0]
            self.agents = agents = self.possible_agents[: game["players"]]
            self.undealt = undealt = self.possible_agents[len(agents) :]
            self._seats = {agent: seat for seat, agent in enumerate(agents)}
            self._unasked = agents.copy() if self._asks_every_seat else []
            self.rewards = by_agent(dict.fromkeys(agents, 0.0), undealt, 0.0)
            self._cumulative_rewards = dict.fromkeys(agents, 0.0)
            self.terminations = by_agent(dict.fromkeys(agents, False), undealt, True)
            self.truncations = by_agent(dict.fromkeys(agents, False), undealt, False)
            blank = {"illegal_move": False, **self._tables.first_result(ended=False)}
            self.infos = by_agent({agent: blank.copy() for agent in agents}, undealt, blank)
            self.agent_selection = agents[game["turn"]]
            if game["winner"] != NO_WINNER:  # With a small deck, every turn may have been skipped.
                self._unasked = self._unasked or agents[:1]
                self._finish()
            self._steps += 1

    def step(self, action: Any) -> None:
        """Take the selected agent's turn, or with None retire it from a finished game."""
        tables = self._tables
        with tables.lock:
            if not self.agents:
                self._refuse_without_game()
            agent = self.agent_selection
            self._steps += 1
            if self.terminations[agent]:
                self._retire(action)
                return
            action = as_action(action)
            if tables.options.illegal == "raise":
                tables.refuse_illegal(tables.rows, np.array([action]))
            illegal, seat, winner = play_first(tables.games.state, action)
            if tables.options.skip != "nothing":
                tables.seating.run(tables.rows)
                game = tables.games.state[0]
                seat, winner = game["turn"], game["winner"]
            self.agent_selection = self.agents[seat]
            self.infos[agent] = info = self.infos[agent].copy()
            info["illegal_move"] = illegal
            if agent in self._unasked:
                self._unasked.remove(agent)
            if winner != NO_WINNER:
                self._finish()
            if illegal:
                tables.warn_of_illegal(depth=2)
            if tables.render_mode:
                tables.show(tables.rows)

    def observe(self, agent: str) -> Observation:
        """What an agent sees. Its mask is all zero off turn, and everything is if it is undealt."""
        observation, mask = self._no_observation.copy(), self._no_mask.copy()
        try:
            seat = self._seats[agent]
        except (KeyError, TypeError):
            self._require_undealt(agent)
        else:
            once_over = ONLY_A_PASS if self._unasked and agent == self.agent_selection else NOTHING
            observe_first(self._tables.games.state, seat, once_over, observation, mask)
        return {self._keys[0]: observation, self._keys[1]: mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, Info]:
        """The selected agent's observation, reward, termination, truncation and info.

        With `observe=False`, the observation is None.
        """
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
        with self._tables.lock:
            public = self.observe(self.possible_agents[0])[self._keys[0]][TABLE:]
            game = self._tables.games.state[0]
            held = (game["hands"] & ~game["table"])[:, None] >> np.arange(52) & 1
            on_turn = (np.arange(MAX_PLAYERS) == game["turn"]) & (game["winner"] == NO_WINNER)
        return np.concatenate([held.ravel(), on_turn, public], dtype=np.float32)

    def render(self) -> Frame:
        """The table, with every hand face up."""
        return self._tables.render(0)

    def close(self) -> None:
        """There is nothing to release."""

    def _require_undealt(self, agent: object) -> None:
        self._tables.require_start()
        if not (isinstance(agent, str) and agent in self.undealt):
            known = ", ".join(self.possible_agents)
            raise UserError(f"{brief(agent)} is not at this table. Use one of {known}.") from None

    def _refuse_without_game(self) -> NoReturn:
        self._tables.require_start()
        raise UserError("The game is over. Call reset() to deal another.")

    def _turns(self, limit: int) -> Iterator[str]:
        while self.agents and limit > 0:
            steps, limit = self._steps, limit - 1
            yield self.agent_selection
            if self._steps == steps and limit > 0:
                raise UserError("agent_iter() would go on for ever. Call step() in each round.")

    def _finish(self) -> None:
        """Pay out a game that is over, once every seat that must be asked has been."""
        if self._unasked:
            self.agent_selection = self._unasked[0]
            return
        agents, payoffs = self.agents, self._tables.pay(self._tables.rows)[0].tolist()
        self.rewards = by_agent(dict(zip(agents, payoffs, strict=False)), self.undealt, 0.0)
        self._cumulative_rewards = dict(self.rewards)
        self.terminations = by_agent(dict.fromkeys(agents, True), self.undealt, True)
        result = self._tables.first_result(ended=True)
        for agent in agents:
            self.infos[agent] = self.infos[agent] | result

    def _retire(self, action: Any) -> None:
        if action is not None:
            raise UserError(f"The game is over, so {self.agent_selection} must step with None.")
        self._was_dead_step(None)
