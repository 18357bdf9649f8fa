"""The AEC and parallel environments, held to a plain restatement of the reference page."""

import copy
import pickle
import random

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from gymnasium.utils.env_checker import data_equivalence
from plain_rules import DECK, PlainGame, rank, shuffled_hands

from sevens.envs import sevens_v1
from sevens.rules import PASS, UserError

every_size = pytest.mark.parametrize("players", range(3, 8))


def marks(cards):
    return [float(card in cards) for card in DECK]


def plain_observation(game, viewer):
    players = len(game.hands)
    seats = [(viewer + n) % players if n < players else None for n in range(7)]
    parts = [marks(game.hands[viewer]), marks(game.table)]
    parts += [marks([card for who, card in game.history if who == seat]) for seat in seats]
    parts += [[0 if seat is None else len(game.hands[seat]) / 18 for seat in seats]]
    parts += [marks([] if s is None else game.ruled_out[s] - set(game.table)) for s in seats]
    parts += [[(game.table.index(card) + 1) / 52 if card in game.table else 0 for card in DECK]]
    return np.concatenate(parts).astype(np.float32)


def plain_payoffs(game, reward):
    if reward == "win":
        return [-1 / (len(game.hands) - 1) if hand else 1 for hand in game.hands]
    left = [len(hand) if reward == "cards" else sum(map(rank, hand)) for hand in game.hands]
    return [(np.mean(left) - own) / {"cards": 2, "pips": 14}[reward] for own in left]


def legal(observation):
    return np.flatnonzero(observation["action_mask"]).tolist()


def play_on(env, turns=1000):
    """Lay the lowest card for some turns, and return all that `last` gave."""
    seen = []
    for _ in env.agent_iter(turns):
        seen.append(env.last())
        env.step(None if seen[-1][2] else legal(seen[-1][0])[0])
    return seen


@every_size
@pytest.mark.parametrize(("reward", "opening"), [("win", "7D"), ("cards", "any"), ("pips", "7S")])
def test_observations_masks_state_and_rewards_are_as_documented(players, reward, opening):
    hands, chooser = shuffled_hands(len(reward), players), random.Random(players)
    plain = PlainGame(hands, opening)
    env = sevens_v1.env(players=players, view="history", reward=reward, opening=opening)
    env.reset(options={"hands": hands})
    while plain.winner is None:
        assert env.agent_selection == f"player_{plain.turn}"
        for seat, agent in enumerate(env.agents):
            seen, allowed = env.observe(agent), list(map(DECK.index, plain.playable())) or [PASS]
            assert np.array_equal(seen["observation"], plain_observation(plain, seat))
            assert legal(seen) == (allowed if seat == plain.turn else [])
        every_hand = [marks(hand) for hand in plain.hands + [[]] * (7 - players)]
        state = [*every_hand, np.eye(7)[plain.turn], plain_observation(plain, 0)[52:]]
        assert np.array_equal(env.state(), np.concatenate(state))
        assert not any(env.rewards.values())
        card = chooser.choice(plain.playable() or [None])
        plain.play(card)
        env.step(DECK.index(card) if card else PASS)

    paid = {}
    for agent in env.agent_iter():
        seen, paid[agent], terminated, truncated, info = env.last()
        assert (legal(seen), terminated, truncated) == ([], True, False)
        assert info["winner"] == plain.winner
        assert info["cards_left"].tolist() == list(map(len, plain.hands))
        env.step(None)
    assert [paid[agent] for agent in sorted(paid)] == pytest.approx(plain_payoffs(plain, reward))


@pytest.mark.parametrize("view", ["contest", "history"])
@every_size
def test_redealing_the_hidden_cards_changes_nothing_that_a_seat_sees(players, view):
    plain = PlainGame(hands := shuffled_hands(0, players))
    for _ in range(15):
        plain.play((plain.playable() or [None])[0])

    def seen_by(seat, hands):
        env = sevens_v1.env(players=players, view=view, illegal="raise")
        env.reset(seed=0, options={"hands": hands})
        for _, card in plain.history:
            env.step(DECK.index(card) if card else PASS)
        return env.observe(f"player_{seat}"), env.infos[f"player_{seat}"]

    for seat in range(players):
        others = set(DECK) - set(plain.table) - set(hands[seat])
        hidden = sorted(others.difference(*plain.ruled_out))
        moved = dict(zip(hidden, random.Random(seat).sample(hidden, len(hidden)), strict=True))
        redealt = [[moved.get(card, card) for card in hand] for hand in hands]
        assert list(map(set, redealt)) != list(map(set, hands))
        assert data_equivalence(seen_by(seat, hands), seen_by(seat, redealt), exact=True)


def test_the_mask_holds_exactly_the_moves_that_are_accepted():
    env = sevens_v1.env(illegal="raise")
    env.reset(seed=3)
    while not env.terminations["player_0"]:
        allowed, before = legal(env.last()[0]), env.state()
        for action in set(range(53)) - set(allowed):
            with pytest.raises(UserError, match=f"Action {action}.* is illegal"):
                env.step(action)
        assert np.array_equal(env.state(), before)
        env.step(allowed[-1])


@pytest.mark.parametrize(("skip", "fewest"), [("nothing", 0), ("passes", 1), ("forced", 2)])
def test_skip_sets_the_fewest_playable_cards_that_a_seat_is_asked_about(skip, fewest):
    env = sevens_v1.env(skip=skip)
    env.reset(seed=0)
    asked = [seen["action_mask"][:PASS].sum() for seen, _, over, *_ in play_on(env) if not over]
    assert min(asked) == fewest


def test_an_illegal_move_is_flagged_for_its_seat_and_forgotten_by_the_next_game():
    env, fresh = sevens_v1.env(), sevens_v1.env()
    env.reset(seed=0)
    mover = env.agent_selection
    with pytest.warns(UserWarning, match="illegal action"):
        env.step(PASS)
    assert [agent for agent, info in env.infos.items() if info["illegal_move"]] == [mover]
    assert env.observe(mover)["observation"][52 + DECK.index("7D")] == 1
    env.reset(seed=1)
    fresh.reset(seed=1)
    assert data_equivalence(play_on(env), play_on(fresh), exact=True)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_continues_identically_into_later_games(clone):
    env = sevens_v1.env(players={4, 5}, view="history", skip="passes")
    env.reset(seed=0)
    play_on(env, 10)
    futures = []
    for one in (clone(env), env):
        rest = play_on(one)
        one.reset()
        futures.append([rest, play_on(one)])
    assert data_equivalence(*futures, exact=True)


def test_kept_observations_and_infos_are_unchanged_by_later_steps():
    env = sevens_v1.env()
    env.reset(seed=0)
    kept = play_on(env, 5)
    snapshot = copy.deepcopy(kept)
    play_on(env)
    env.reset()
    assert data_equivalence(kept, snapshot, exact=True)


@pytest.mark.parametrize("skip", ["nothing", "forced"])
def test_the_parallel_environment_plays_the_aec_game_whatever_waiting_seats_send(skip):
    aec = sevens_v1.env(skip=skip, ask_every_seat=False)
    parallel = sevens_v1.parallel_env(skip=skip, illegal="raise")
    aec.reset(seed=2)
    observations, infos = parallel.reset(seed=2)
    while parallel.agents:
        mover = parallel.agents[infos["player_0"]["active_seat"]]
        for agent, seen in observations.items():
            assert np.array_equal(seen["observation"], aec.observe(agent)["observation"])
            assert legal(seen) == (legal(aec.observe(agent)) if agent == mover else [PASS])
        action = legal(observations[mover])[-1]
        aec.step(action)
        observations, rewards, over, _, infos = parallel.step({"player_1": 99} | {mover: action})
        assert (rewards, over) == (aec.rewards, aec.terminations)
    assert data_equivalence(observations, {agent: aec.observe(agent) for agent in aec.agents})
    assert rewards[f"player_{infos['player_2']['winner']}"] == 1


def test_masked_samples_are_gymnasiums_own_in_an_environment_and_in_its_copy():
    env, plain = sevens_v1.env(), Discrete(53, seed=0)
    env.action_space("player_0").seed(0)
    spaces = [each.action_space("player_0") for each in (env, pickle.loads(pickle.dumps(env)))]
    assert type(spaces[0]) is type(spaces[1])
    for mask in (np.random.default_rng(0).random((300, 53)) < 0.04).astype(np.int8):
        drawn = plain.sample(mask)
        assert data_equivalence([space.sample(mask) for space in spaces], [drawn] * 2)
    for wrong in (np.arange(53, dtype=np.int8), np.ones(53, bool), np.ones((1, 53), np.int8)):
        with pytest.raises(AssertionError, match="mask"):
            spaces[0].sample(wrong)


@pytest.mark.parametrize("ask_every_seat", [True, False])
def test_a_game_whose_every_turn_is_skipped_starts_with_a_pass_and_pays_out(ask_every_seat):
    env = sevens_v1.env(players=3, suits=1, ranks=6, skip="forced", ask_every_seat=ask_every_seat)
    env.reset(options={"hands": [["7D", "TD"], ["8D", "9D"], ["5D", "6D"]]})
    steps = [(legal(seen), reward) for seen, reward, *_ in play_on(env)]
    assert steps[:-3] == [([PASS], 0)] * (3 if ask_every_seat else 1)
    assert sorted(steps[-3:]) == [([], -0.5), ([], -0.5), ([], 1)]


def test_calls_out_of_order_are_refused():
    env = sevens_v1.env()
    early = [env.last, env.agent_iter, env.state, env.render, lambda: env.step(0)]
    for call in [*early, lambda: sevens_v1.parallel_env().step({})]:
        with pytest.raises(UserError, match=r"Call reset\(\)"):
            call()
    env.reset(seed=0)
    with pytest.raises(UserError, match=r"Call step\(\)"):
        list(env.agent_iter())
    with pytest.raises(UserError, match="not None"):
        env.step(None)
    with pytest.raises(UserError, match="'player_4' is not at this table"):
        env.observe("player_4")
    while not env.terminations["player_0"]:
        play_on(env, 1)
    with pytest.raises(UserError, match="must step with None"):
        env.step(PASS)
    play_on(env)
    with pytest.raises(UserError, match="game is over"):
        env.step(None)
