"""What users' agents are given, and how their answers are taken."""

import gymnasium
import numpy as np
import pytest
from specimens import real_views

from sevens.agents import Agent, load
from sevens.league import match
from sevens.rules import PASS, UserError

WORD, GOLDEN = (1 << 64) - 1, 0x9E3779B97F4A7C15


def key_behind(draw, number):
    """Invert SplitMix64."""
    for shift, factor in ((31, 0x94D049BB133111EB), (27, 0xBF58476D1CE4E5B9), (30, 1)):
        draw &= WORD
        draw = (draw ^ draw >> shift ^ draw >> 2 * shift) * pow(factor, -1, WORD + 1) & WORD
    return draw - (number + 1) * GOLDEN & WORD


KEYS = []


def peek(view):
    """Note the key that the luck would have come from, if it were a plain draw of the game's."""
    KEYS.append(key_behind(view.luck, sum(1 << card.action for card in view.table)))
    return view.playable[0]


class Peek(Agent):
    def act(self, views):
        return np.array([peek(view).action for view in views])


@pytest.mark.parametrize("spy", [peek, Peek(), "spy.py:peek", "search,base=spy.py:peek,redeals=1"])
def test_the_luck_that_an_agent_is_given_does_not_lead_back_to_the_games_key(
    spy, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spy.py").write_text("import builtins\npeek = lambda view: builtins.peek(view)")
    monkeypatch.setattr("builtins.peek", peek, raising=False)
    KEYS.clear()
    match([spy, "smarty", "smarty"], 3)
    assert len(set(KEYS)) == len(KEYS) > 10


class Raises(Agent):
    def act(self, views):
        return 1 / 0


class Illegal(Agent):
    def act(self, views):
        return np.full(len(views), PASS)


def test_an_agent_object_that_raises_makes_faults_with_one_warning():
    with pytest.warns(UserWarning, match="ZeroDivisionError.*test_asking.py") as warned:
        result = match([Raises(), "smarty", "smarty"], 3000).players[0]
    assert len(warned) == 1
    assert result.fault_kinds == {"crash": result.faults} and result.faults > 3000


def test_an_agent_object_that_answers_illegally_draws_a_warning_in_an_environment():
    envs = gymnasium.make_vec("sevens.envs:Sevens-v1", num_envs=32, opponents=Illegal())
    with pytest.warns(UserWarning, match="not the index of a playable card"):
        envs.reset(seed=0)


@pytest.mark.parametrize("form", [list, tuple, np.array, lambda cards: np.array(cards, object)])
def test_an_agent_object_may_answer_with_cards(form):
    class Last(Agent):
        def act(self, views):
            return form([view.playable[-1] for view in views])

    def result(agent):
        return match([agent, "smarty", "smarty"], 60).players[0]

    assert result(Last()).faults == 0
    assert result(Last()).win_rate == result(lambda view: view.playable[-1]).win_rate


def test_views_can_be_sliced_and_masked():
    views = real_views(10)
    odd = np.arange(10) % 2 == 1
    for index in (slice(2, 5), slice(None, None, -3), [7, 1], odd, slice(0)):
        assert list(views[index]) == [views[int(i)] for i in np.arange(10)[index]]
        assert (views[index].observations() == views.observations()[index]).all()


def test_a_set_of_agents_that_cannot_be_put_in_order_is_refused():
    with pytest.raises(UserError, match="Give each its own name"):
        gymnasium.make("sevens.envs:Sevens-v1", opponents={Raises(), Illegal()})


@pytest.mark.parametrize("answer", [PASS, "pass", np.int64(PASS)])
def test_a_bot_passes_by_choice_where_its_view_says_that_it_may(answer, tmp_path):
    from sevens.rules import read_records

    def staller(view):
        assert view.may_pass == (view.passes_left[0] > 0) and view.places[0] is None
        return answer if view.may_pass else view.playable[0]

    line_up, record = [staller, "smarty", "smarty"], tmp_path / "games"
    assert match(line_up, 3, rules="shichinarabe", record=record).players[0].faults == 0
    for each in read_records(record):
        mine = [card for seat, card in each.game.history if each.agents[seat] == "staller"]
        assert mine[:3] == [None] * 3


def test_only_miser_passes_by_choice():
    views = real_views(500, rules="shichinarabe", agent="miser")
    for name in ("random", "dummy", "smarty", "outermost", "blocker"):
        assert (load(name).act(views) != PASS).all()
        stated = load(name).probabilities(views)
        assert stated is None or not stated[:, PASS].any()
    assert (load("miser").act(views) == PASS).any()


def test_a_negative_answer_is_illegal_and_no_other_kind_of_fault():
    class Negative(Agent):
        def act(self, views):
            return np.full(len(views), -4)

    with pytest.warns(UserWarning, match="not the index"):
        assert set(match([Negative(), "smarty", "smarty"], 3).players[0].fault_kinds) == {"illegal"}


def test_a_pass_too_many_is_explained():
    with pytest.warns(UserWarning, match="passed where its view's may_pass is false"):
        match([lambda view: PASS, "smarty", "smarty"], 30, rules="shichinarabe")
