from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.stats import chisquare
from specimens import real_views

from sevens.rules.cards import DECK, indices_in, mask_of
from sevens.rules.redeal import redeals
from sevens.rules.view_batch import VIEW


def every_fitting_deal(view):
    """By brute force: give each hidden card to each seat in turn, and keep what fits."""
    hidden = list(indices_in(DECK & ~view["hand"] & ~view["table"]))
    others = range(1, view["players"])
    for holders in product(others, repeat=len(hidden)):
        if all(holders.count(seat) == view["sizes"][seat] for seat in others):
            hands = [int(view["hand"])] + [0] * len(others)
            for card, seat in zip(hidden, holders, strict=True):
                hands[seat] |= 1 << card
            if not any(hands[seat] & view["ruled_out"][seat] for seat in others):
                yield tuple(hands)


def assert_uniform(view):
    fitting = set(every_fitting_deal(view))
    drawn = Counter(map(tuple, redeals(view, 60 * len(fitting)).tolist()))
    assert set(drawn) == fitting
    assert len(fitting) == 1 or chisquare(list(drawn.values())).pvalue > 1e-4


@pytest.mark.parametrize(
    ("hidden", "sizes", "ruled_out"),
    [
        ("AC 2C 3C 4C 5C 6C", [3, 3], ["", ""]),
        # Dealing card by card gives AC to the one-card hand half of the time, not a fifth.
        ("AC KC AD KD AH KH", [1, 4, 1], ["", "", "AC"]),
        ("AC KC AD KD AH KH AS", [1, 2, 4], ["AC KC", "KC AD", "KD"]),
        ("AC KC AD KD AH KH AS KS", [2, 3, 3], ["AC KC AD", "KD AH KH", "AS KS"]),
        ("AC KC AD KD AH KH", [1] * 6, ["AC", "AC KC", "", "AC KC AD", "KH", "AD"]),
        ("AC KC AD", [1, 2], ["AC KC", ""]),
    ],
)
def test_redeals_match_brute_force_counts(hidden, sizes, ruled_out):
    view = np.zeros(1, VIEW)[0]
    view["hand"], view["players"], view["luck"] = mask_of(["8S"]), len(sizes) + 1, 1
    view["rules"]["deck"] = DECK
    view["table"] = DECK ^ view["hand"] ^ mask_of(hidden.split())
    view["sizes"][1 : len(sizes) + 1] = sizes
    view["ruled_out"][1 : len(sizes) + 1] = [mask_of(cards.split()) for cards in ruled_out]
    assert_uniform(view)


def test_redeals_of_real_endgames_match_brute_force_counts():
    rows = real_views(6000, players=(3, 4, 5)).rows
    hidden = DECK & ~rows["hand"] & ~rows["table"]
    passed = (rows["ruled_out"] & hidden[:, None]).any(axis=1)
    small = rows[passed & (np.bitwise_count(hidden) <= 7)][:25]
    assert len(small) == 25
    for view in small:
        assert_uniform(view)


def test_every_redeal_fits_its_view():
    for view in real_views(1000).rows:
        deals, players = redeals(view, 20), view["players"]
        assert (deals[:, 0] == view["hand"]).all()
        assert (np.bitwise_count(deals) == view["sizes"][:players]).all()
        assert (deals.sum(axis=1) == DECK ^ view["table"]).all()
        assert not (deals[:, 1:] & view["ruled_out"][1:players]).any()


def test_redeals_follow_from_the_views_luck():
    view, other = real_views(1).rows.repeat(2)
    other["luck"] += 1
    assert (redeals(view, 50) == redeals(view, 50)).all()
    assert (redeals(view, 50) != redeals(other, 50)).any()
