"""Whatever callers hand to an environment is played or refused, and never corrupts a game."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import gymnasium
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from plain_rules import shuffled_hands

from sevens.envs import make_sb3_vec_env, make_self_play_env, sevens_v1
from sevens.rules import UserError
from sevens.support import limits

pytestmark = pytest.mark.filterwarnings("ignore:An illegal action")

ID = "sevens.envs:Sevens-v1"
MAKERS = {
    "aec": sevens_v1.env,
    "parallel": sevens_v1.parallel_env,
    "single": partial(gymnasium.make, ID),
    "vector": partial(gymnasium.make_vec, ID, num_envs=2),
    "sb3": partial(make_sb3_vec_env, num_envs=2),
    "self-play": partial(make_self_play_env, num_envs=2),
}
BATCHED = ["vector", "sb3", "self-play"]
KEYWORDS = ["players", "view", "reward", "rules", "passes", "finish", "skip", "seat", "agents"]
KEYWORDS += ["observation_keys"]
every_kind = pytest.mark.parametrize("kind", MAKERS)

scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-3, 60),
    st.sampled_from([2**31, 2**63, -(2**63), 2**64, 10**30]),
    st.floats(),
    st.sampled_from(["", "7D", "seat"]),
)
anything = st.one_of(
    scalars,
    st.lists(scalars | st.lists(scalars, max_size=2), max_size=3),
    st.dictionaries(st.integers(-1, 7), scalars, max_size=2),
    arrays.arrays(arrays.scalar_dtypes(), st.sampled_from([(), (0,), (1,), (2,), (3,), (2, 4)])),
    arrays.arrays(arrays.integer_dtypes() | arrays.unsigned_integer_dtypes(), 2),
)


def reset(kind, env, seed=0, options=None):
    if kind != "sb3":
        return env.reset(seed=seed, options=options)
    env.seed(seed)
    env.set_options([options] * env.num_envs)
    return env.reset()


def step(kind, env, action):
    """Make one move at every table, legal or not, and deal again after a game."""
    if kind in BATCHED:
        return env.step(np.full(env.num_envs, action))
    try:
        return env.step(dict.fromkeys(env.agents, action) if kind == "parallel" else action)
    except UserError as error:
        if not str(error).startswith(("The game is over", "No game")):
            raise
        return env.reset()


def is_sound(kind, env):
    """Whether games go on, and each card is still in one hand or on the table."""
    for _ in range(3):
        step(kind, env, 0)
    games = env._tables.games
    singles = map(games.single, range(len(games)))
    return all(len({*g.table}.union(*g.hands)) == len(sum(g.hands, g.table)) == 52 for g in singles)


@every_kind
@given(action=anything, illegal=st.sampled_from(["substitute", "raise"]))
def test_any_action_is_played_or_refused(kind, action, illegal):
    env = MAKERS[kind](illegal=illegal)
    reset(kind, env)
    with suppress(UserError):
        env.step(dict.fromkeys(env.agents, action) if kind == "parallel" else action)
    with suppress(UserError):
        env.step(action)
    assert illegal == "raise" or is_sound(kind, env)


@every_kind
@given(name=st.sampled_from(["seed", "options", "hands", "seat", "reset_mask"]), value=anything)
def test_any_reset_is_dealt_or_refused(kind, name, value):
    env = MAKERS[kind]()
    reset(kind, env)
    own = name == "options" or (name == "seed" and kind != "sb3")  # That library adds to its seed.
    with suppress(UserError):
        reset(kind, env, **({name: value} if own else {"options": {name: value}}))
    assert is_sound(kind, env)


@every_kind
@settings(max_examples=150)
@given(name=st.sampled_from(KEYWORDS), value=anything)
def test_any_keyword_is_taken_or_refused(kind, name, value):
    try:
        env = MAKERS[kind](**{name: value})
    except UserError:
        return
    reset(kind, env)
    assert is_sound(kind, env)


@every_kind
@given(paid=anything)
def test_a_reward_function_that_returns_no_table_of_numbers_is_refused(kind, paid):
    assume(not isinstance(paid, np.ndarray) or paid.shape != (2, 4))
    env = MAKERS[kind](reward=lambda outcomes: paid, skip="forced")
    reset(kind, env)
    with pytest.raises(UserError, match="reward function"):
        for _ in range(52):
            step(kind, env, 0)


@every_kind
def test_an_action_outside_the_space_is_refused_and_changes_nothing(kind):
    env, fresh = MAKERS[kind](), MAKERS[kind]()
    reset(kind, env)
    reset(kind, fresh)
    for action in (-1, 53, 999, 2**63, 10**5000):
        with pytest.raises(UserError, match="whole number"):
            step(kind, env, action)
    assert env._tables.games.state.tobytes() == fresh._tables.games.state.tobytes()


@every_kind
def test_a_small_deck_is_all_that_is_dealt_and_a_card_outside_it_is_replaced(kind):
    env, deck = MAKERS[kind](players=3, suits=1, ranks=6), {"5D", "6D", "7D", "8D", "9D", "TD"}
    reset(kind, env)
    with pytest.warns(UserWarning, match="illegal action"):
        for _ in range(60):
            step(kind, env, 0)
            game = env._tables.games.single(0)
            assert {*game.table}.union(*game.hands) == deck
    with pytest.raises(UserError, match="larger deck"):
        MAKERS[kind](players=4, suits=1, ranks=6)


@every_kind
def test_assigning_a_generator_fixes_the_deals(kind):
    def deals(env, seed):
        env.np_random, dealt = np.random.default_rng(seed), []
        for _ in range(2):
            env.reset()
            dealt.append(env._tables.games.single(0).deal)
        return dealt

    env = MAKERS[kind]()
    first = deals(env, 0)
    assert first == deals(env, 0) == deals(MAKERS[kind](), 0)
    assert len({*first, *deals(env, 1)}) == 4
    with pytest.raises(UserError, match="Generator"):
        env.np_random = 3


@every_kind
def test_a_reset_option_that_would_do_nothing_is_refused(kind):
    with pytest.raises(UserError, match="Did you mean 'hands'"):
        reset(kind, MAKERS[kind](), options={"hand": []})
    idle = {"seat": 1} if kind in ("aec", "parallel") else {"reset_mask": [True, False]}
    if kind != "vector":
        with pytest.raises(UserError, match="has no option"):
            reset(kind, MAKERS[kind](), options=idle)


@pytest.mark.parametrize("kind", BATCHED)
def test_tables_that_the_memory_cannot_hold_are_refused_at_once(kind, monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 8e9)
    with pytest.raises(UserError, match=r"1,000,000 tables with the history view .* GB"):
        MAKERS[kind](num_envs=10**6, view="history")


@pytest.mark.parametrize("kind", BATCHED)
def test_too_many_tables_are_refused_at_once(kind):
    with pytest.raises(UserError, match="limit is 1,048,576 tables"):
        MAKERS[kind](num_envs=10**9)


def test_one_wrong_deal_among_several_starts_no_game():
    env = make_sb3_vec_env(2)
    env.set_options([{"hands": shuffled_hands(0, 4)}, {"hands": shuffled_hands(0, 5)}])
    with pytest.raises(UserError, match="players=5"):
        env.reset()
    with pytest.raises(UserError, match=r"Call reset\(\) first"):
        env.step([0, 0])


@pytest.mark.parametrize("kind", ["vector", "self-play"])
def test_two_threads_that_step_one_environment_take_turns(kind):
    shared, alone = (MAKERS[kind](num_envs=2000) for _ in range(2))
    for env in (shared, alone):
        reset(kind, env)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(partial(step, kind, shared), [0] * 60))
    finally:
        sys.setswitchinterval(interval)
    for _ in range(60):
        step(kind, alone, 0)
    assert pickle.dumps(step(kind, shared, 0)) == pickle.dumps(step(kind, alone, 0))


@pytest.mark.parametrize("kind", ["single", *BATCHED])
def test_an_opponent_that_cannot_play_the_rules_is_refused_before_any_game(kind):
    seated = {"agents": {1: "champion"}} if kind == "self-play" else {"opponents": "champion"}
    with pytest.raises(UserError, match="champion"):
        MAKERS[kind](rules="shichinarabe", **seated)
