"""One player makes the same moves whichever way it is played, under any rules."""

import runpy
from itertools import product

import numpy as np
import pytest
import torch
from own_modules import Everything
from specimens import quick_only, scrambled, takes_view

from sevens.agents import Agent, Policy, load
from sevens.export import export
from sevens.league import decisions
from sevens.nets.kinds.registry import KINDS
from sevens.nets.positions import every_turn
from sevens.rules import Rules, UserError
from sevens.rules.cards import indices_in
from sevens.rules.observations import observation_size
from sevens.rules.options import VIEWS
from sevens.rules.variants import CONTEST, FINISHES, most_players

SMALL_DECKS = [(4, 10), (2, 6), (3, 7), (1, 13), (2, 5)]


class Asked(Agent):
    """The same player, outside the compiled loop."""

    def __init__(self, agent):
        self.agent = agent

    def act(self, views):
        return self.agent.act(views)


def every_rule(rng):
    """Each combination of the kinds of option, with a drawn value for each."""
    for opening, passes, finish, small in product(
        ["7D", "seven", "any", "all"], [False, True], FINISHES, [False, True]
    ):
        suits, ranks = SMALL_DECKS[rng.integers(len(SMALL_DECKS))] if small else (4, 13)
        yield Rules(
            opening="7" + "DHSC"[suits - 1] if opening == "seven" else opening,
            passes=int(rng.integers(1, 4)) if passes else None,
            finish=finish,
            suits=suits,
            ranks=ranks,
        )


def drawn_policy(kind, view, rules, rng):
    if kind in KINDS:
        shape = {"width": int(rng.integers(3, 20)), "sided": bool(rng.integers(2))}
        return scrambled(kind, int(rng.integers(99)), view=view, rules=rules, **shape)
    module = Everything(observation_size(view, rules)).eval()
    return Policy.from_module(module, view, rules=rules)


def moves_by_source(policy, views, folder):
    bot = runpy.run_path(str(export(policy, "python", folder)[0]))
    return [
        bot["choose"]((set(indices_in(int(row["hand"]))), set(indices_in(int(row["table"])))))
        for row in views.rows
    ]


def check_every_path(policy, folder, *, as_onnx):
    view, rules = policy.options.view, policy.options.rules
    views = every_turn(5, seed=1, rules=rules)
    views = views[views.rows["playable"] != 0]
    seen, masks = views.observations(view), views.action_masks()
    logits = policy.module(torch.from_numpy(seen)).detach().numpy()
    logits = np.where(masks, logits, -np.inf)
    # Rounding may decide only where a score lies at the very edge of a tie.
    behind = logits.max(axis=1, keepdims=True) - logits
    clear = ~((behind > 2e-5) & (behind < 5e-4)).any(axis=1)
    stored = load(policy.save(folder / "policy.safetensors"))
    moves = {
        "act": policy.act(views),
        "predict": policy.predict(seen, masks),
        "saved file": stored.act(views),
    }
    if (view, rules) == ("contest", CONTEST):
        moves["source"] = moves_by_source(policy, views, folder / "source")
    elif view == "contest":
        with pytest.raises(UserError):
            export(policy, "python", folder / "source")
    if as_onnx:
        import onnxruntime

        session = onnxruntime.InferenceSession(export(policy, "onnx", folder / "onnx")[0])
        inputs = {"observation": seen, "action_mask": masks != 0}
        moves["onnx"] = session.run(None, inputs)[0].argmax(axis=1)
        assert session.run(None, {name: rows[:0] for name, rows in inputs.items()})[0].size == 0
    assert clear.mean() > 0.5  # A narrow random network has many near ties.
    for path, found in moves.items():
        assert (found == (behind < 1e-4).argmax(axis=1))[clear].all(), (path, rules)

    players = min(most_players(rules), 5)
    seated, asked = (
        decisions([each] * players, games=2 * players, rules=rules).actions.tolist()
        for each in (stored, Asked(stored))
    )
    assert seated == asked, rules


@pytest.mark.parametrize("in_full", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("kind", "view"),
    quick_only(pair for pair in product([*KINDS, "traced"], VIEWS) if takes_view(*pair)),
)
def test_every_path_gives_the_same_moves(kind, view, in_full, tmp_path):
    """The quick form takes every seventh combination of the rules, and exports one to ONNX."""
    pytest.importorskip("onnxruntime")
    rng = np.random.default_rng([*kind.encode(), len(view), in_full])
    for number, rules in enumerate(every_rule(rng)):
        if in_full or number % 7 == 0:
            policy = drawn_policy(kind, view, rules, rng)
            check_every_path(policy, tmp_path, as_onnx=in_full or number == 7)


def test_a_shipped_policy_plays_alike_when_cards_are_stranded_before_their_seven():
    policy = load("champion-shichinarabe")
    seated, asked = (
        decisions([each] * 5, games=100, rules="shichinarabe", opening="7D").actions.tolist()
        for each in (policy, Asked(policy))
    )
    assert seated == asked
