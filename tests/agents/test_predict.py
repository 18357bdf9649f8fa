"""Every agent's `predict`, and the other doors by which a user's arrays reach a kernel."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from specimens import real_views

from sevens.agents import Agent, Views, load
from sevens.rules import Rules, UserError

WRONG_NUMBERS = st.sampled_from([np.nan, np.inf, -1, -0.5, 0.5, 2, 1e30])


@pytest.mark.parametrize(
    ("name", "view", "rules"),
    [
        ("smarty", "contest", "contest"),
        ("blocker", "history", "contest"),
        ("miser", "contest", "shichinarabe"),
        ("miser", "history", "shichinarabe"),
    ],
)
def test_any_agent_plays_from_observations_as_it_does_from_views(name, view, rules):
    agent, views = load(name), real_views(500, rules=rules)
    seen, masks, moves = views.observations(view), views.action_masks(), agent.act(views)
    assert (agent.predict(seen, masks) == moves).all()
    assert agent.predict(seen[0], masks[0]) == moves[0]
    unmasked, state = agent.predict(seen, state=None, episode_start=None, deterministic=True)
    assert (unmasked == moves).all() and state is None


def test_stable_baselines3_evaluates_heuristics_and_policies_alike():
    from sb3_contrib.common.maskable.evaluation import evaluate_policy

    from sevens.envs import make_sb3_vec_env

    for name in ("champion", "smarty"):
        envs = make_sb3_vec_env(64, seed=1, opponents="random")
        assert evaluate_policy(load(name), envs, 1000)[0] > 0.25


@pytest.mark.parametrize("name", ["random", "champion,sample"])
def test_a_seed_fixes_the_draws(name):
    views = real_views(200)
    one, again, other = (
        load(name).predict(views.observations(), views.action_masks(), seed=seed)
        for seed in (1, 1, 2)
    )
    assert (one == again).all() and (one != other).any()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda seen, masks: (np.zeros_like(seen), np.ones_like(masks)), "allows a card"),
        (lambda seen, masks: (seen, 1 - masks), "allows a card"),
        (lambda seen, masks: (seen * np.nan, masks), "NaN"),
        (lambda seen, masks: ((seen - seen.mean()) / seen.std(), masks), "not normalised"),
        (lambda seen, masks: (seen / 2, masks), "not normalised"),
        (lambda seen, masks: (np.ones_like(seen), masks), "observation"),
        (lambda seen, masks: (seen, masks - 1.0), "only 1 for a legal action"),
        (lambda seen, masks: (seen[None], masks[None]), "array of numbers"),
        (lambda seen, masks: ({"observation": seen}, masks), "array of numbers"),
        (lambda seen, masks: (seen, masks[1:]), "needs its action mask"),
    ],
)
@pytest.mark.parametrize("name", ["champion", "smarty"])
def test_a_wrong_observation_or_mask_is_refused(name, spoil, words):
    views = real_views(64)
    with pytest.raises(UserError, match=words):
        load(name).predict(*spoil(views.observations(), views.action_masks()))


@pytest.mark.parametrize("rules", ["contest", "shichinarabe"])
@given(seed=st.integers(0, 2**32), wrong=WRONG_NUMBERS | st.sampled_from([0, 1, 3 / 18]))
def test_a_damaged_observation_is_refused_or_gets_a_move_that_its_mask_allows(rules, seed, wrong):
    rng, views = np.random.default_rng(seed), real_views(20, rules=rules)
    policies = ["champion-history"] if rules == "contest" else []
    for agent in map(load, ["miser", "search,redeals=4", *policies]):
        for seen, mask in zip(views.observations("history"), views.action_masks(), strict=True):
            seen[rng.integers(len(seen), size=rng.integers(1, 4))] = wrong
            try:
                assert mask[agent.predict(seen, mask, rules=rules)]
            except UserError as error:
                assert "\n" not in str(error)


@given(seed=st.integers(0, 2**32), wrong=st.sampled_from([-1, 0, 1, 8, 60, 100, 2**40, -(2**63)]))
def test_views_made_of_damaged_rows_are_refused_or_safe(seed, wrong):
    rng, agents = np.random.default_rng(seed), [*map(load, ["random", "search,redeals=4"])]
    for row in real_views(30).rows[:, None]:
        numbers = row["rules"] if rng.random() < 0.2 else row
        part = numbers[rng.choice([name for name in numbers.dtype.names if name != "rules"])]
        part.flat[rng.integers(min(part.size, 7))] = np.int64(wrong).astype(part.dtype)
        try:
            views = Views(row)
            assert views.observations("history").shape[0] == len(list(views)) == 1
            for agent in agents:
                assert 0 <= agent.act(views)[0] <= 52
        except UserError as error:
            assert "\n" not in str(error)


@pytest.mark.parametrize("rows", [np.zeros((3, 104)), [1, 2], None])
def test_views_are_made_only_of_views(rows):
    with pytest.raises(UserError, match="come from games"):
        Views(rows)


class ReadsRules(Agent):
    def act(self, views):
        self.rules = views[:1].rules
        return views.action_masks().argmax(axis=1)


@pytest.mark.parametrize("options", [{"finish": "places"}, {"passes": 1}])
def test_an_agent_is_never_told_rules_that_the_observations_leave_open(options):
    views = real_views(50, rules=Rules(**options))
    seen, masks, agent = views.observations(), views.action_masks(), ReadsRules()
    for reader in (agent, load("search")):
        with pytest.raises(UserError, match="Give them to predict"):
            reader.predict(seen, masks)
    agent.predict(seen, masks, **options)
    assert agent.rules == Rules(**options)


@pytest.mark.parametrize("view", ["contest", "history"])
def test_predict_can_be_told_the_deck(view):
    views, blocker = real_views(300, players=(3, 4), rules="cinquillo"), load("blocker")
    seen, masks = views.observations(view), views.action_masks()
    assert (blocker.predict(seen, masks, ranks=10) == blocker.act(views)).all()
    with pytest.raises(UserError, match="cannot play under"):
        load("champion").predict(seen, masks, rules="cinquillo")


@pytest.mark.parametrize("deck", [{"ranks": 10}, {"suits": 2, "ranks": 6}])
@pytest.mark.parametrize("name", ["blocker", "champion"])
def test_a_batch_from_a_smaller_deck_is_refused_unless_that_is_told(name, deck):
    views = real_views(100, players=(3,), rules=Rules(**deck))
    with pytest.raises(UserError, match="seem to come from a deck"):
        load(name).predict(views.observations(), views.action_masks())


def test_a_lone_observation_with_too_few_cards_for_the_full_deck_is_refused():
    views = real_views(100, players=(3,), rules=Rules(suits=2, ranks=6))
    first = views.observations().sum(axis=1).argmin()
    with pytest.raises(UserError, match="seem to come from a deck"):
        load("blocker").predict(views.observations()[first], views.action_masks()[first])
