"""One way to play the first table of each single-seat environment."""

from dataclasses import dataclass

import gymnasium
import numpy as np
import pytest

from sevens.envs import make_sb3_vec_env


@dataclass
class Seen:
    observation: np.ndarray
    info: dict
    reward: float = 0.0
    over: bool = False

    @property
    def legal(self):
        return np.flatnonzero(self.info["action_mask"]).tolist()


class Single:
    def __init__(self, **options):
        self.env = gymnasium.make("sevens.envs:Sevens-v1", **options)

    def reset(self, seed=None, **options):
        return Seen(*self.env.reset(seed=seed, options=options))

    def step(self, action):
        observation, reward, over, truncated, info = self.env.step(action)
        assert not truncated
        return Seen(observation, info, reward, over)

    def finish(self, seen, choose=min):
        """Everything that is seen from `seen` to the end of the game."""
        steps = [seen]
        while not steps[-1].over:
            steps.append(self.step(choose(steps[-1].legal)))
        return steps


class Vector(Single):
    def __init__(self, **options):
        self.env = gymnasium.make_vec("sevens.envs:Sevens-v1", num_envs=3, **options)

    def reset(self, seed=None, **options):
        observations, info = self.env.reset(seed=seed, options=options)
        return Seen(observations[0], self._first(info))

    def step(self, action):
        observations, rewards, over, truncated, info = self.env.step(self._with_others(action))
        assert not truncated.any()
        return Seen(observations[0], self._first(info), rewards[0], over[0])

    def _with_others(self, action):
        return [action, *self.env.action_masks()[1:].argmax(axis=1)]

    def _first(self, info):
        return {key: info[key][0] for key in info if key[0] != "_" and info[f"_{key}"][0]}


class Sb3(Vector):
    def __init__(self, **options):
        self.env = make_sb3_vec_env(num_envs=3, **options)

    def reset(self, seed=None, **options):
        if seed is not None:
            self.env.seed(seed)
        self.env.set_options(options)
        return Seen(self.env.reset()[0], self.env.reset_infos[0])

    def step(self, action):
        observations, rewards, over, (info, *_) = self.env.step(self._with_others(action))
        return Seen(info.get("terminal_observation", observations[0]), info, rewards[0], over[0])


@pytest.fixture(params=[Single, Vector, Sb3])
def face(request):
    return request.param
