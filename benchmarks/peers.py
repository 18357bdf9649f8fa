"""Other card-game gyms, each driven from Python with random moves. Needs the `peers` extra."""

import random
import time
from collections.abc import Callable


def per_second(work: Callable[[], int], seconds: float) -> float:
    """How much `work` gets done in a second of this process's CPU time, after one warm-up call."""
    work()
    done, start = 0, time.process_time()
    while (elapsed := time.process_time() - start) < seconds:
        done += work()
    return done / elapsed


def open_spiel_decisions_per_second(seconds: float) -> float:
    """S: OpenSpiel's Crazy Eights, with an observation tensor at each decision."""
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
    """RLCard's Uno, which makes an observation at each step."""
    import rlcard

    env, chooser = rlcard.make("uno", config={"seed": 0}), random.Random(0)

    def play() -> int:
        (state, _), steps = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(chooser.choice(list(state["legal_actions"])))
            steps += 1
        return steps

    return per_second(play, seconds)
