"""What the Gymnasium, vector and Stable-Baselines3 environments have in common."""

import copy
import pickle
import random
import warnings

import numpy as np
import plain_rules
import pytest
from gymnasium.utils.env_checker import data_equivalence

from sevens.agents import load
from sevens.envs import sevens_v1
from sevens.rules import PASS, Game, UserError


def lowest(view):
    return view.playable[0]


def same(steps, others):
    def parts(seen):
        return seen.observation, seen.legal, float(seen.reward), seen.info["seat"]

    return data_equivalence(list(map(parts, steps)), list(map(parts, others)), exact=True)


@pytest.mark.parametrize("players", range(3, 8))
@pytest.mark.parametrize(
    "options",
    [
        {"view": "contest", "reward": "win", "skip": "forced"},
        {"view": "history", "reward": "pips", "skip": "nothing", "opening": "any"},
        {"view": "history", "reward": "cards", "skip": "passes", "opening": "7H"},
    ],
    ids=["forced", "nothing", "passes"],
)
def test_the_same_deal_and_moves_give_what_the_aec_environment_gives(face, players, options):
    table = face(opponents=lowest, players=players, **options)
    aec = sevens_v1.env(players=players, **options)
    for seat in range(players):
        hands, expected = plain_rules.shuffled_hands(seat, players), []
        aec.reset(options={"hands": hands})
        for agent in aec.agent_iter():
            seen, reward, over, _, info = aec.last()
            legal = np.flatnonzero(seen["action_mask"]).tolist() or [PASS]
            if agent == f"player_{seat}":
                expected.append((seen["observation"].tolist(), legal, reward))
            aec.step(None if over else legal[0])
        steps = table.finish(table.reset(hands=hands, seat=seat))
        assert [(s.observation.tolist(), s.legal, s.reward) for s in steps] == expected
        assert steps[-1].info["winner"] == info["winner"]
        assert list(steps[-1].info["cards_left"]) == list(info["cards_left"])


def test_a_game_without_a_choice_is_one_pass_that_pays_out(face):
    def choices(hands):
        game, count = Game(hands), 0
        while game.winner is None:
            count += game.turn == 0 and len(game.playable) > 1
            game.play(game.playable[0] if game.playable else None)
        return count

    deals = (plain_rules.shuffled_hands(seed, 7) for seed in range(100))
    table = face(opponents=lowest, players=7, illegal="raise")
    first = table.reset(hands=next(hands for hands in deals if not choices(hands)))
    assert first.legal == [PASS]
    assert first.info.get("winner", -1) == -1
    with pytest.raises(UserError, match=r"allows 52 \(pass\)"):
        table.step(0)
    last = table.step(PASS)
    assert last.over
    assert last.reward == pytest.approx(-1 / 6)


def test_redealing_the_opponents_cards_changes_nothing_that_the_learner_sees(face):
    deals = (plain_rules.shuffled_hands(seed, 4) for seed in range(100))
    own, *others = next(hands for hands in deals if "7D" in hands[0])
    table = face(view="history", skip="nothing")
    one, other = (table.reset(0, hands=[own, *rest]) for rest in (others, others[::-1]))
    assert data_equivalence(vars(one), vars(other), exact=True)


def test_kept_arrays_are_unchanged_by_later_steps(face):
    table = face(skip="nothing")
    kept = [vars(table.reset(0)), table.env.action_masks()]
    kept.append(vars(table.step(kept[0]["info"]["action_mask"].argmax())))
    snapshot = copy.deepcopy(kept)
    table.finish(table.reset())
    assert data_equivalence(kept, snapshot, exact=True)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_continues_identically_into_later_games(face, clone):
    table = face(opponents={"random", "smarty"}, players={3, 4}, view="history")
    seen = table.step(table.reset(0).legal[0])
    futures = [one.finish(seen) + one.finish(one.reset()) for one in (clone(table), table)]
    assert same(*futures)


def test_global_generators_neither_change_games_nor_are_changed(face):
    def games(global_seed):
        random.seed(global_seed)
        np.random.seed(global_seed)
        table = face(opponents="random", players={5, 6}, view="history")
        steps = table.finish(table.reset(7)) + table.finish(table.reset())
        assert random.random() == random.Random(global_seed).random()
        assert np.random.random() == np.random.RandomState(global_seed).random()
        return steps

    steps = games(1)
    assert same(steps, games(2))
    assert {(len(s.observation), s.info["players"]) for s in steps} <= {(891, 5), (891, 6)}


def test_unseeded_environments_deal_different_games(face):
    assert not np.array_equal(face().reset().observation, face().reset().observation)


def test_illegal_moves_are_replaced_and_flagged_with_one_warning(face):
    table, fresh = face(), face()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        first, *steps = table.finish(table.reset(0), choose=lambda legal: PASS)
    assert len(caught) == 1
    assert [seen.info["illegal_move"] for seen in steps] == [True] * len(steps)
    assert steps[0].observation[:52].sum() < first.observation[:52].sum()
    later = table.finish(table.reset(1))
    assert same(later, fresh.finish(fresh.reset(1)))
    assert not any(seen.info["illegal_move"] for seen in later)


def test_a_refused_move_or_deal_leaves_the_game_as_it_was(face):
    table, fresh = face(illegal="raise"), face()
    seen = table.reset(0)
    with pytest.raises(UserError, match=r"Action 52 \(pass\) is illegal"):
        table.step(PASS)
    with pytest.raises(UserError, match="whole number"):
        table.step(1.5)
    with pytest.raises(UserError, match="players=5"):
        table.reset(hands=plain_rules.shuffled_hands(0, 5))
    with pytest.raises(UserError, match="lacks"):
        table.reset(hands=[hand[1:] for hand in plain_rules.shuffled_hands(0, 4)])
    with pytest.raises(UserError, match="not seat 4"):
        table.reset(seat=4)
    with pytest.raises(UserError, match="seed must be"):
        table.reset(-1)
    assert same(table.finish(seen), fresh.finish(fresh.reset(0)))


def test_the_seat_is_the_resets_else_the_environments_else_the_first_of_given_hands(face):
    hands = plain_rules.shuffled_hands(0, 4)
    assert face(seat=2).reset(hands=hands, seat=3).info["seat"] == 3
    assert face(seat=2).reset(hands=hands).info["seat"] == 2
    assert face().reset(hands=hands).info["seat"] == 0
    table = face()
    assert {table.reset(seed).info["seat"] for seed in range(30)} == {0, 1, 2, 3}


def test_a_reward_function_pays_the_learners_column(face):
    table = face(players={3, 6}, reward=lambda outcomes: -outcomes.cards_left)
    for seed in range(6):
        last = table.finish(table.reset(seed))[-1]
        assert last.reward == -last.info["cards_left"][last.info["seat"]]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"oponents": "smarty"}, "no option 'oponents'. Did you mean 'opponents'"),
        ({"view": "full"}, "view must be one of"),
        ({"players": 8}, "3 to 7 players"),
        ({"players": {3, 5}, "seat": 3}, "seats 0 to 2"),
        ({"opponents": "smartie"}, "Did you mean 'smarty'"),
        ({"opponents": ["smarty"]}, "2 to 6 opponents, not 1"),
        ({"opponents": ["smarty"] * 3, "players": 5}, "needs 4 opponents, not 3"),
        ({"opponents": {"smarty": -1}}, "weights"),
        ({"opponents": set()}, "at least one agent"),
        ({"opponents": 3}, "not an agent"),
    ],
)
def test_wrong_options_are_refused_by_name(face, options, named):
    with pytest.raises(UserError, match=named):
        face(**options)


def test_a_line_up_sets_the_table_size_and_sits_in_order_after_the_learner(face):
    line_up = ["first=smarty", lowest, load("blocker"), "random"]
    table = face(opponents=line_up, seat=3, render_mode="ansi")
    assert table.reset(0).info["players"] == 5
    env = table.env
    frame = env.env_method("render") if hasattr(env, "env_method") else env.render()
    rows = (frame if isinstance(frame, str) else frame[0]).splitlines()[5:10]
    names = [row[2:].split()[0] for row in rows]
    assert names == ["lowest", "blocker", "random", "learner", "first"]


def test_swapped_opponents_wait_for_the_next_game(face):
    table, old, new = face(opponents="smarty"), face(opponents="smarty"), face(opponents="random")
    seen = table.reset(0)
    table.env.set_opponents("blocker")
    table.env.set_opponents(["random"] * 3)
    assert same(table.finish(seen), old.finish(old.reset(0)))
    assert same(table.finish(table.reset(1)), new.finish(new.reset(1)))
