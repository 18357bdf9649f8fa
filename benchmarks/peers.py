"""Other card-game gyms, each driven from Python. Needs the `peers` extra."""

import random
import time
from collections.abc import Callable
from functools import cache
from typing import Any


def per_second(work: Callable[[], int], seconds: float) -> float:
    """How much `work` gets done in a second of this process's CPU time, after one warm-up call."""
    work()
    done, start = 0, time.process_time()
    while (elapsed := time.process_time() - start) < seconds:
        done += work()
    return done / elapsed


def open_spiel_decisions_per_second(seconds: float) -> float:
    """S: OpenSpiel's Crazy Eights, with random moves and an observation tensor at each decision."""
    import pyspiel

    game, chooser = pyspiel.load_game("crazy_eights"), random.Random(0)

    def play() -> int:
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                decisions += 1
            # Its chance outcomes are equally likely, and this is the quickest way to draw one.
            state.apply_action(chooser.choice(state.legal_actions()))
        return decisions

    return per_second(play, seconds)


def rlcard_steps_per_second(seconds: float) -> float:
    """RLCard's Uno, with random moves. It makes an observation at each step."""
    import rlcard

    env, chooser = rlcard.make("uno", config={"seed": 0}), random.Random(0)

    def play() -> int:
        (state, _), steps = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(chooser.choice(list(state["legal_actions"])))
            steps += 1
        return steps

    return per_second(play, seconds)


def pgx_steps_per_second(name: str, tables: int, seconds: float) -> float:
    """A batch of one of Pgx's games on the CPU, with observations, masks and automatic resets.

    As at our own vector environment, each table takes its lowest legal action.
    """
    import jax

    state, key, step = _compiled_pgx(name, tables)

    def play() -> int:
        nonlocal state, key
        state, key = jax.block_until_ready(step(state, key))
        return tables

    return per_second(play, seconds)


@cache
def _compiled_pgx(name: str, tables: int) -> tuple[Any, Any, Any]:
    import jax
    import pgx
    from pgx.experimental import auto_reset

    jax.config.update("jax_platforms", "cpu")
    env, key = pgx.make(name), jax.random.key(0)
    step_tables = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit
    def step(state: Any, key: Any) -> tuple[Any, Any]:
        keys = jax.random.split(key, tables + 1)
        return step_tables(state, state.legal_action_mask.argmax(axis=1), keys[1:]), keys[0]

    return jax.jit(jax.vmap(env.init))(jax.random.split(key, tables)), key, step
