"""The environments' steps a second on one thread, as ratios to OpenSpiel's in the same run.

python benchmarks/environments.py        needs the `peers` extra
"""

from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import gymnasium
import numpy as np
import pettingzoo
from peers import (
    open_spiel_decisions_per_second,
    per_second,
    pgx_steps_per_second,
    rlcard_steps_per_second,
)

from sevens.envs import make_sb3_vec_env, make_self_play_env, sevens_v1

SECONDS = 1.0
ROUNDS = 5
TABLES = 4096


def aec_steps_per_second(make: Callable[[], Any], seconds: float) -> float:
    """PettingZoo's standard loop. The steps that only retire an agent are timed but not counted."""
    env = make()
    env.reset(seed=0)

    def play() -> int:
        env.reset()
        steps = 0
        for agent in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                action = None
            else:
                action = env.action_space(agent).sample(observation["action_mask"])
                steps += 1
            env.step(action)
        return steps

    return per_second(play, seconds)


def single_steps_per_second(seconds: float) -> float:
    """One table against three `smarty`. Here and below, the learner lays its lowest card."""
    env = gymnasium.make("sevens.envs:Sevens-v1")
    env.reset(seed=0)

    def play() -> int:
        (_, info), over, steps = env.reset(), False, 0
        while not over:
            _, _, over, _, info = env.step(info["action_mask"].argmax())
            steps += 1
        return steps

    return per_second(play, seconds)


def vector_steps_per_second(seconds: float, **options: Any) -> float:
    """The steps that only deal a table's next game are timed but not counted."""
    env = gymnasium.make_vec("sevens.envs:Sevens-v1", num_envs=TABLES, **options)
    _, info = env.reset(seed=0)
    over = np.zeros(TABLES, np.bool_)

    def step() -> int:
        nonlocal info, over
        moves = TABLES - int(np.count_nonzero(over))
        _, _, over, _, info = env.step(info["action_mask"].argmax(axis=1))
        return moves

    return per_second(step, seconds)


def self_play_steps_per_second(seconds: float) -> float:
    """Every seat lays its lowest card."""
    env = make_self_play_env(num_envs=TABLES)
    turn = env.reset(seed=0)

    def step() -> int:
        nonlocal turn
        turn = env.step(turn.action_masks.argmax(axis=1))
        return TABLES

    return per_second(step, seconds)


def sb3_steps_per_second(seconds: float) -> float:
    """With the masks fetched as `MaskablePPO` fetches them."""
    from sb3_contrib.common.maskable.utils import get_action_masks

    env = make_sb3_vec_env(num_envs=256, seed=0)
    env.reset()
    return per_second(lambda: len(env.step(get_action_masks(env).argmax(axis=1))[0]), seconds)


def main() -> None:
    tic_tac_toe = partial(pettingzoo.make, "aec", "classic/tictactoe-v3")
    measures: dict[str, Callable[[float], float]] = {
        "OpenSpiel Crazy Eights (S)": open_spiel_decisions_per_second,
        "RLCard Uno": rlcard_steps_per_second,
        "PettingZoo tic-tac-toe": partial(aec_steps_per_second, tic_tac_toe),
        "Pgx Leduc, 4,096 tables": partial(pgx_steps_per_second, "leduc_holdem", TABLES),
        "Pgx Connect Four, 4,096 tables": partial(pgx_steps_per_second, "connect_four", TABLES),
        "Sevens AEC": partial(aec_steps_per_second, sevens_v1.env),
        "Sevens Gymnasium": single_steps_per_second,
        "Sevens SB3, 256 tables": sb3_steps_per_second,
        "Sevens vector, 4,096 tables": vector_steps_per_second,
        "  with the history view": partial(vector_steps_per_second, view="history"),
        "  under shichinarabe": partial(vector_steps_per_second, rules="shichinarabe"),
        "  among three swift": partial(vector_steps_per_second, opponents="swift"),
        "Sevens self-play, 4,096 tables": self_play_steps_per_second,
    }
    # Rounds take turns, so that a busy spell slows the peer as much as it slows Sevens.
    rounds = [[measure(SECONDS) for measure in measures.values()] for _ in range(ROUNDS)]
    print(f"{'':<32}{'steps/s':>12}{'ratio':>10}   range over {ROUNDS} rounds")
    for column, name in enumerate(measures):
        ratios = [rates[column] / rates[0] for rates in rounds]
        rate = median(rates[column] for rates in rounds)
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"{name:<32}{rate:>12,.0f}{median(ratios):>8.2f} S   {spread}")


if __name__ == "__main__":
    main()
