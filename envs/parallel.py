"""The PettingZoo parallel environment: every seat is stepped, and the one on turn moves."""

from collections.abc import Mapping
from copy import copy
from typing import Any

from gymnasium import spaces
from pettingzoo import ParallelEnv

from ..render.frames import Frame
from ..rules.cards import PASS
from ..support.compiled import Floats
from ..support.errors import UserError
from .aec import Observation, SevensAECEnv, by_agent
from .bases import TablesEnv
from .boundary import ResetOptions
from .tables import Info

Observations = dict[str, Observation]
Infos = dict[str, Info]

NO_SEAT = -1


class SevensParallelEnv(TablesEnv, ParallelEnv[str, Observation, Any]):  # type: ignore[misc]
    """The AEC game, with its options. Actions of seats that are not on turn are ignored.

    Their masks allow a pass, since libraries sample an action for every agent.
    """

    metadata = SevensAECEnv.metadata

    def __init__(self, **options: Any) -> None:
        options.setdefault("ask_every_seat", False)  # Every agent acts at each step anyway.
        self._aec = aec = SevensAECEnv(**options)
        self._tables = aec._tables
        self.possible_agents = aec.possible_agents
        self.agents: list[str] = []
        self.observation_spaces, self.action_spaces = aec.observation_spaces, aec.action_spaces
        self.state_space = aec.state_space

    def observation_space(self, agent: str) -> spaces.Space[Observation]:
        """An agent's observations: a dict of the observation and its action mask."""
        return self._aec.observation_space(agent)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """An agent's actions: a card's index from 0 to 51, or 52 to pass."""
        return self._aec.action_space(agent)

    def reset(
        self, seed: int | None = None, options: ResetOptions = None
    ) -> tuple[Observations, Infos]:
        """Deal a new game: `options["hands"]`, or else the seed's next."""
        with self._tables.lock:
            self._aec.reset(seed, options)
            self.agents = self._aec.agents.copy()
            return self._look(mover=None)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Make the move of the agent on turn, which every info names."""
        aec = self._aec
        with self._tables.lock:
            if not self.agents:
                raise UserError("No game is in progress. Call reset() to deal one.")
            mover = aec.agent_selection
            if not isinstance(actions, Mapping) or mover not in actions:
                raise UserError(f"It is the turn of {mover}. Give a dict with an action for it.")
            aec.step(actions[mover])
            if aec.terminations[mover]:
                self.agents = []
            observations, infos = self._look(mover)
            return (
                observations,
                copy(aec.rewards),
                copy(aec.terminations),
                copy(aec.truncations),
                infos,
            )

    def state(self) -> Floats:
        """Every hand, whose turn it is, and the public part of `player_0`'s observation."""
        return self._aec.state()

    def render(self) -> Frame:
        """The table, with every hand face up."""
        return self._aec.render()

    def _look(self, mover: str | None) -> tuple[Observations, Infos]:
        aec = self._aec
        on_turn = aec.agent_selection
        turn = {"active_seat": self.possible_agents.index(on_turn) if self.agents else NO_SEAT}
        observations = {agent: self._observe(agent) for agent in aec.agents}
        infos = {
            agent: info | turn | {"illegal_move": agent == mover and info["illegal_move"]}
            for agent, info in aec.infos.items()
        }
        if undealt := aec.undealt:
            observations = by_agent(observations, undealt, self._observe(undealt[0]))
            infos = by_agent(infos, undealt, aec.infos[undealt[0]] | turn)
        return observations, infos

    def _observe(self, agent: str) -> Observation:
        _, mask = (seen := self._aec.observe(agent)).values()
        if self.agents and agent != self._aec.agent_selection:
            mask[PASS] = 1
        return seen
