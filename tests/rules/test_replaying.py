import numpy as np
import pytest

from sevens.agents import load
from sevens.agents.seating.loop import Seating
from sevens.rules import Rules
from sevens.rules.game_batch import Games


@pytest.mark.parametrize("rules", [Rules(), Rules.of("shichinarabe"), Rules(passes=1, ranks=6)])
def test_a_batch_replays_as_a_single_game_does(rules):
    games = Games.dealt(1, np.arange(3), [3, 4, 4], rules)
    Seating(games, [load("miser")], np.zeros((3, 7), np.int64)).run()
    rows, turns = np.array([0, 0, 0, 1, 2, 2]), [9, 14, 3, 0, 12, 400]
    stood = games.after(rows, turns)
    for i, (row, holders) in enumerate(zip(rows, stood.holders(), strict=True)):
        game, same = games.single(row).after(turns[i]), stood.single(i)
        for name in ("hands", "table", "history", "turn", "places", "passes_left", "winner"):
            assert getattr(same, name) == getattr(game, name)
        held = {
            card.action: (seat - game.turn) % game.players
            for seat, hand in enumerate(game.hands)
            for card in hand
        }
        assert holders.tolist() == [held.get(card, -1) for card in range(52)]
