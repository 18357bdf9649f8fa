"""Agents named as file.py:name: what they keep, and what they can remember."""

import copy
from pathlib import Path

import pytest
from specimens import real_views

from sevens.agents import load
from sevens.league import compare, league, match
from sevens.rules import UserError

REMEMBERS = """
from memory import shown

def play(view):
    dealt = frozenset(view.hand) | {card for seat, card in view.history if seat == 0 and card}
    theirs = {card for seat, card in view.history if seat == 1 and card}
    assert len(theirs) < 9 or not any(theirs <= hand and not hand & dealt for hand in shown)
    shown.add(dealt)
    return view.playable[0]
"""
WEIGHTED = """
import os, pathlib, random
from sevens.agents import Agent, load

def weight():
    return int(pathlib.Path(os.environ["WEIGHTS"]).read_text())

AT_IMPORT = weight()

def eager(view):
    return view.playable[AT_IMPORT]

def lazy(view):
    return random.choice([view.playable[weight()], view.playable[0]])

class Declared(Agent):
    def act(self, views):
        return [view.playable[0] for view in views]

    def fingerprint(self):
        return str(weight())

champion = load("champion-history")
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WEIGHTS", "w")
    Path("w").write_text("0")
    Path("memory.py").write_text("shown = set()")
    Path("memo.py").write_text(REMEMBERS)
    Path("bots.py").write_text(WEIGHTED)


@pytest.mark.parametrize(
    "faults",
    [
        lambda bot: match([bot, "smarty", "smarty"], 90).players[0].faults,
        lambda bot: match([f"search,redeals=1,base={bot}", bot, "smarty"], 30).players[0].faults,
        lambda bot: compare(bot, "smarty", players=3, games=90).sides[0].faults,
        lambda bot: sum(row.faults for row in league([bot, "smarty"], 90, players=3).standings),
    ],
)
def test_a_bot_that_remembers_is_never_shown_two_hands_of_a_deal(faults):
    assert faults("memo.py:play") == 0


def test_a_helper_that_is_imported_during_a_move_is_the_seats_own_too():
    Path("parts").mkdir()
    Path("parts/memory.py").write_text("shown = set()")
    late = "(view):\n    from parts.memory import shown"
    Path("memo.py").write_text(
        REMEMBERS.replace("from memory import shown", "").replace("(view):", late)
    )
    assert match(["memo.py:play", "smarty", "smarty"], 90).players[0].faults == 0


def test_a_class_is_made_once_for_each_seat():
    class Remembers:
        def __init__(self):
            self.first_cards = set()

        def __call__(self, view):
            dealt = {*view.hand, *(card for seat, card in view.history if seat == 0 and card)}
            self.first_cards.add(min(dealt))
            assert len(self.first_cards) == 1
            return view.playable[0]

    assert match([Remembers] * 3, 3).pooled[0].faults == 0


@pytest.mark.parametrize("bot", ["eager", "lazy", "Declared"])
def test_a_league_plays_again_once_a_bots_weights_have_changed(bot):
    def new_games():
        return league([f"bots.py:{bot}", "smarty"], 16, out="league").new_games

    assert [new_games(), new_games()] == [16, 0]
    Path("w").write_text("-1")
    assert [new_games(), new_games()] == [16, 0]


def test_a_loaded_bot_plays_on_as_it_was_when_its_files_change():
    def wins(bot):
        return match([bot, "smarty", "smarty"], 300).players[0].win_rate

    loaded, before = load("bots.py:eager"), wins("bots.py:eager")
    Path("w").write_text("-1")
    assert wins(loaded) == wins(copy.deepcopy(loaded)) == before != wins("bots.py:eager")


def test_an_agent_in_a_file_keeps_its_checks():
    with pytest.raises(UserError, match="cannot play under"):
        match(["bots.py:champion"] * 3, 3, rules="shichinarabe")
    views = real_views(5)
    with pytest.raises(UserError, match="history observation"):
        load("bots.py:champion").predict(views.observations(), views.action_masks())
