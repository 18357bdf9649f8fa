import pytest

from sevens.render.frames import render
from sevens.render.scene import Scene
from sevens.rules import Game
from sevens.viewer.moments import moments
from sevens.viewer.words import why_not

DEAL = [["7D", "8D", "5H", "TH"], ["5D", "6D", "7H", "8H"], ["9D", "TD", "6H", "9H"]]


def small_game(*moves, **options):
    game = Game(DEAL, suits=2, ranks=6, **options)
    for move in moves:
        game.play(move)
    return game


@pytest.mark.parametrize(
    ("moves", "card", "words"),
    [
        ([], "8D", "the opening seven comes first"),
        (["7D"], "8H", "the hearts start with their seven"),
        (["7D"], "5D", "the diamonds need their 6 first"),
        (["7D", "7H"], "TD", "the diamonds need their 8 first"),
    ],
)
def test_a_card_that_does_not_fit_says_what_it_waits_for(moves, card, words):
    game = small_game(*moves)
    assert words in why_not(next(each for each in game.hands[game.turn] if each == card), game)


def test_being_knocked_out_and_a_win_with_cards_in_hand_are_explained():
    game = Game([["7D", "6D"], ["5D", "9D"], ["8D", "TD"]], suits=1, ranks=6, passes=1)
    for move in ("7D", None, None, None, None, "8D", "6D"):
        game.play(move)
    told = moments(game, ["Ann", "You", "Bo"], 1)
    assert (
        told[2]["event"] == "None of your cards fitted, so you had to pass. You have 0 passes left."
    )
    assert told[3]["event"] == ""  # Whether another seat had to pass is its secret.
    assert told[5]["event"].startswith("You were knocked out and came 3rd")
    assert told[7]["ending"].startswith("Ann was the first to lay every card")

    hands = [["6D", "7D", "8D"], ["3D", "4D", "5D"], ["9D", "TD", "JD"]]
    game = Game(hands, suits=1, ranks=9, passes=1)
    for move in ("7D", *[None] * 5):
        game.play(move)
    ending = moments(game, ["You", "Ann", "Bo"], 0)[-1]["ending"]
    assert ending == "Everyone else was knocked out, so you win with 2 cards in hand."


def test_a_rendering_keeps_what_a_hidden_hand_may_lay_and_draws_only_the_deck():
    swapped = Game([DEAL[0], ["5D", "TD", "7H", "8H"], ["9D", "6D", "6H", "9H"]], suits=2, ranks=6)
    swapped.play("7D")
    one, other = (Scene(game, "abc", viewer=0) for game in (small_game("7D"), swapped))
    assert render(one, "ansi") == render(other, "ansi")
    assert render(one, "ansi").startswith("diamonds   .  . 7D  .  .  .\nhearts ")
    assert (render(one, "rgb_array") == render(other, "rgb_array")).all()
