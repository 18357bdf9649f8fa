"""The reader's clues, its tape held to torch, and its champion."""

import numpy as np
import pytest
import torch
from specimens import real_views, scrambled

from sevens import nets
from sevens.agents import load
from sevens.league import match
from sevens.nets.actions import PADDING, action_slots
from sevens.nets.features import clues
from sevens.nets.positions import every_turn
from sevens.rules import Rules, UserError
from sevens.rules.cards import mask_of
from sevens.rules.view_batch import position_views
from sevens.train import Settings


@pytest.mark.parametrize(
    ("rules", "width"), [("contest", 32), ("shichinarabe", 40), ("cinquillo", 5)]
)
def test_the_tape_gives_the_scores_and_the_gradient_of_torch(rules, width):
    policy = scrambled("reader", view="history", rules=rules, width=width)
    network, views = policy.module, every_turn(10, rules=Rules.of(rules))
    inputs, actions = network.prepare(views), torch.from_numpy(action_slots(views.rows))
    slopes = torch.rand(actions.shape, generator=torch.Generator().manual_seed(0)) - 0.5
    found = []
    for scores in (network.scores(inputs, actions), network.run(inputs, actions).scores):
        gradients = torch.autograd.grad((scores * slopes).sum(), [*network.parameters()])
        found.append([scores.detach() * (actions != PADDING), *gradients])
    for of_tape, of_torch in zip(*found, strict=True):
        assert (of_tape - of_torch).norm() <= 2e-3 * of_torch.norm()  # Rounding may tip a relu.


def test_a_network_too_wide_for_a_tape_plays_as_its_module_does():
    policy, views = scrambled("reader", view="history", width=130), real_views(200)
    logits = policy.module(torch.from_numpy(views.observations("history")))
    assert (policy.act(views) == logits.argmax(1).numpy()).mean() > 0.98


def clues_after(*moves):
    """[arm, clue] for the next seat at a table of three, after moves such as (1, "7D")."""
    cards = [card for _, card in moves]
    views = position_views([mask_of(["KC"])], [mask_of(cards)])
    [row] = views.rows
    row["players"], row["sizes"][:3] = 3, (1, 9, 9)
    for place, (seat, card) in enumerate(moves):
        row["laid"][seat] |= mask_of([card])
        row["order"][place] = mask_of([card]).bit_length() - 1
    return clues.RIVAL_CLUES.read(views.rows).reshape(6, 8, -1)[0]


def test_a_card_counts_as_declined_once_the_rival_has_laid_it():
    low_diamonds, high_diamonds = 2, 3
    waited, preferred_to, reach_declined = clues._LATEST + np.array([0, 2, 7])
    before = [(0, "7D"), (1, "8D"), (2, "9D"), (0, "7H"), (1, "10D")]
    assert not clues_after(*before, (2, "6D"))[:, [waited, preferred_to]].any()
    seen = clues_after(*before, (2, "JD"), (0, "8H"), (1, "6D"))
    assert seen[low_diamonds, waited] == 2 / 4
    assert seen[high_diamonds, preferred_to] == 1 / 2
    # The 6D reaches one step and would have won a tie, so the high arm must reach two.
    assert seen[high_diamonds, reach_declined] == 2 / 4


def test_it_is_refused_without_the_history():
    with pytest.raises(UserError, match="reads the history"):
        nets.make("reader", view="contest")


def test_the_champion_is_strong_and_made_by_its_settings_file():
    policy = load("champion-reader")
    assert policy.options.players == (3, 4, 5, 6, 7)
    assert Settings.from_toml("champion-reader") == Settings(**policy.training["settings"])
    assert match([policy, "smarty", "smarty", "smarty"], 20_000).players[0].low > 0.29
