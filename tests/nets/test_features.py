"""Each feature's kernel, held to its form in torch's operations."""

from itertools import product

import numpy as np
import pytest
import torch
from specimens import quick_only

from sevens.nets.features.arms import arm_states
from sevens.nets.features.observed import Observed
from sevens.nets.kinds.architecture import Architecture
from sevens.nets.kinds.registry import KINDS
from sevens.nets.positions import every_turn
from sevens.rules import Rules, UserError
from sevens.rules.cards import mask_of
from sevens.rules.variants import FINISHES, most_players
from sevens.rules.view_batch import position_views

DECKS = [(4, 13), (4, 10), (3, 12), (2, 6), (2, 5), (1, 13), (1, 6), (4, 3)]


@pytest.mark.parametrize(("suits", "ranks"), quick_only(DECKS, every=3))
def test_the_two_forms_of_every_feature_agree_under_every_rule(suits, ranks):
    for opening, passes, finish in product(["7D", "7S", "any", "all"], [None, 1, 6], FINISHES):
        try:
            rules = Rules(opening, passes, finish, suits, ranks)
        except UserError:
            continue
        if most_players(rules) < 3:
            continue
        views = every_turn(5, rules=rules)
        seen = Observed(torch.from_numpy(views.observations("history")), "history", rules)
        assert (seen.legal.numpy() == views.action_masks()).all(), rules
        features = {
            feature.name: feature
            for (name, kind), sided in product(KINDS.items(), [False, True])
            for feature in kind(Architecture(name, (2,), sided=sided), "history", rules).features
        }
        for name, feature in features.items():
            read, computed = feature.read(views.rows), feature.compute(seen).flatten(1)
            assert np.abs(read - computed.numpy()).max() < 1e-5, (name, rules)


def state_of(arm, hand, table, **deck):
    views = position_views([mask_of(hand.split())], [mask_of(table.split())])
    views.rows["rules"]["deck"] = Rules(**deck).deck
    return arm_states(sided=False).read(views.rows)[0, arm]


def test_an_arms_state_leaves_out_the_cards_of_a_seat_that_is_out():
    # Four cards are still to be laid, of which the second and the last are held.
    assert state_of(4, "3H AH", "7H 5H 4H") == state_of(4, "3H AH", "7H 6H 5H") == 0b11010
    assert state_of(4, "3H AH 7H", "5H 4H") == 128 + 64 + 0b1010


def test_an_arms_state_leaves_out_the_cards_that_are_not_in_the_deck():
    assert state_of(4, "5H", "7H", suits=2, ranks=6) == 0b110
    assert state_of(0, "5H", "7H", suits=2, ranks=6) == 1  # Clubs are as if all were laid.
