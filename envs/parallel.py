"""The PettingZoo parallel environment: every seat is stepped, and the one on turn moves."""

from collections.abc import Mapping
from typing import Any

from gymnasium import spaces
from pettingzoo import ParallelEnv

from ..render.frames import Frame
from ..support.compiled import Floats
from ..support.errors import UserError
from .aec import Observation, SevensAECEnv
from .tables import ResetOptions

Observations = dict[str, Observation]
Infos = dict[str, dict[str, Any]]


class SevensParallelEnv(ParallelEnv[str, Observation, Any]):  # type: ignore[misc]
    """The AEC game, with its options. Actions of seats that are not on turn are ignored."""

    metadata = SevensAECEnv.metadata

    def __init__(self, **options: Any) -> None:
        self._aec = aec = SevensAECEnv(**options)
        self.options, self.render_mode = aec.options, aec.render_mode
        self.possible_agents = aec.possible_agents
        self.agents: list[str] = []
        self.observation_spaces, self.action_spaces = aec.observation_spaces, aec.action_spaces
        self.state_space = aec.state_space

    def observation_space(self, agent: str) -> spaces.Space[Observation]:
        return self._aec.observation_space(agent)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._aec.action_space(agent)

    def reset(
        self, seed: int | None = None, options: ResetOptions = None
    ) -> tuple[Observations, Infos]:
        """Deal a new game: `options["hands"]`, or else the seed's next."""
        self._aec.reset(seed, options)
        self.agents = self._aec.agents.copy()
        return self._look(mover=None)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Make the move of the agent on turn, which every info names as `active_agent`."""
        aec = self._aec
        if not self.agents:
            raise UserError("No game is in progress. Call reset() to deal one.")
        mover = aec.agent_selection
        if mover not in actions:
            raise UserError(f"It is the turn of {mover}. Give an action for it.")
        aec.step(actions[mover])
        if aec.terminations[mover]:
            self.agents = []
        observations, infos = self._look(mover)
        return observations, {**aec.rewards}, {**aec.terminations}, {**aec.truncations}, infos

    def state(self) -> Floats:
        return self._aec.state()

    def render(self) -> Frame:
        return self._aec.render()

    def _look(self, mover: str | None) -> tuple[Observations, Infos]:
        aec = self._aec
        active = aec.agent_selection if self.agents else None
        infos = {
            agent: info
            | {"illegal_move": agent == mover and info["illegal_move"], "active_agent": active}
            for agent, info in aec.infos.items()
        }
        return {agent: aec.observe(agent) for agent in aec.agents}, infos
