"""Redeals that are as likely as the opponents' moves make them.

Each opponent plays by one of a few *models*. A deal is as probable as the chance that the models
would have made the moves that were seen, had they held those hands. A Metropolis chain draws such
deals: it proposes a change to the hidden hands, and accepts it by the ratio of the two chances.
Between rounds it draws each seat's model again, given the hands.
"""

from typing import NamedTuple

import numpy as np

from ...rules.bits import count
from ...rules.cards import DECK, PASS
from ...rules.core import MAX_PLAYERS, MAX_TURNS, legal_actions, start, step
from ...rules.engine import GAME
from ...rules.redeal import redeal, rewind
from ...support.chance import below, draw, fraction
from ...support.compiled import Ints, Row, Rows, called, inlined
from ..choosing import best_slot
from ..heuristics import DUMMY, RANDOM, card_share, choose
from ..seating.roster import GREEDY_NET, Roster, as_chances, consider

MAX_MODELS = 8
# Model m is player m + 1 of the roster. Player 0 stands for the viewer.
MODEL = np.dtype(
    [
        ("prior", np.float64),
        ("slip", np.float64),  # The chance that a choice is uniform, and not the model's.
        # For a network that only resembles the opponent: its scores are multiplied by this and
        # read as probabilities. With 0, the opponent is taken to play exactly as the model does.
        ("sharpness", np.float64),
    ]
)
_LINK = np.dtype(
    [
        ("chances", np.float64, (MAX_PLAYERS, MAX_MODELS)),  # Of each seat's moves, by model.
        ("proposal", np.int64, MAX_PLAYERS),
        ("proposed_chances", np.float64, MAX_PLAYERS),
        ("weight", np.float64),  # The power of the likelihood: 1, but less in `reheat`.
        ("hidden", np.int64),
        ("holders", np.int64, MAX_PLAYERS),  # The opponents that hold any cards.
        ("holder_count", np.int64),
        ("first_clue", np.int64, MAX_PLAYERS + 1),  # A seat's clues end where the next one's start.
        ("clue_turns", np.int64, MAX_TURNS),
        ("clue_moves", np.int64, MAX_TURNS),
    ]
)
# How likely it is, before any move, that all the opponents play alike.
ALL_ALIKE = 0.7
SWAPS = 6
ROUND = 4
BURN_IN = 24
# The draws that one `reheat` takes, and that are kept before the next.
COOLING = 128


class Chain(NamedTuple):
    """The models, and room for the chain to work in."""

    models: Rows
    link: Rows
    moments: Rows
    """The game as it stood before each turn."""


def new_chain(models: Rows) -> Chain:
    """A chain over these `MODEL` records, for one thread."""
    return Chain(models, np.zeros(1, _LINK), np.zeros(MAX_TURNS + 1, GAME))


@called
def start_chain(
    chain: Chain, dealer: Row, roster: Roster, view: Row, hands: Ints, seats: Ints
) -> None:
    """Begin on a view whose `dealer` is prepared. `hands` and `seats` are the chain's state."""
    link = chain.link[0]
    redeal(dealer, view, draw(view.luck, -1), hands)
    link.hidden, link.holder_count = view.rules.deck & ~view.hand & ~view.table, 0
    for seat in range(1, view.players):
        link.holders[link.holder_count] = seat
        link.holder_count += view.sizes[seat] > 0
    link.weight = 1.0
    _replay(chain, view, hands)
    for number in range(-BURN_IN, 0):
        next_deal(chain, dealer, roster, view, number, hands, seats)


@called
def next_deal(
    chain: Chain, dealer: Row, roster: Roster, view: Row, number: int, hands: Ints, seats: Ints
) -> None:
    """Move `hands` on to the next deal, and `seats` to the roster's players that go with it."""
    link, key = chain.link[0], draw(~view.luck, number)
    if number % ROUND == 0:
        _draw_models(chain, roster, view.players, draw(key, -1), hands, seats)
    for attempt in range(SWAPS):
        luck = draw(key, attempt)
        # Swaps alone might not reach every deal that the passes allow.
        if attempt == 0 and number % ROUND == 1:
            redeal(dealer, view, draw(luck, 0), link.proposal)
        elif not _propose_swap(link, view, draw(luck, 0), hands):
            continue
        odds = 1.0
        for seat in range(1, view.players):
            before = link.proposed_chances[seat] = link.chances[seat, seats[seat] - 1]
            if link.proposal[seat] != hands[seat]:
                after = _chance_of_moves(chain, roster, seat, link.proposal[seat], seats[seat] - 1)
                link.proposed_chances[seat] = after
                odds *= after / before
        if fraction(draw(luck, 1)) < (odds if link.weight == 1 else odds**link.weight):
            for seat in range(1, view.players):
                hands[seat] = link.proposal[seat]
                link.chances[seat, seats[seat] - 1] = link.proposed_chances[seat]


@called
def reheat(
    chain: Chain, dealer: Row, roster: Roster, view: Row, number: int, hands: Ints, seats: Ints
) -> None:
    """Loosen the hold of the moves on the hands, then tighten it again, as in annealing.

    Swaps seldom lead from one explanation of the moves to another, so a chain that is left alone
    is too sure of the first that it finds.
    """
    for tightened in range(1, COOLING + 1):
        chain.link[0].weight = tightened / COOLING
        next_deal(chain, dealer, roster, view, (number << 32) + tightened, hands, seats)


@inlined
def _replay(chain: Chain, view: Row, hands: Ints) -> None:
    """Fill in the moments, and list each opponent's *clues*: turns that may have been choices."""
    link, game = chain.link[0], chain.moments[MAX_TURNS]
    game.rules, game.players = view.rules, view.players
    for seat in range(view.players):
        game.hands[seat] = hands[seat] | view.laid[seat]
    start(game)
    for turn in range(view.turns):
        game.turn = view.movers[turn]  # `start` cannot tell who was dealt the first card.
        rewind(chain.moments[turn], game)
        step(game, view.moves[turn])
    clues = 0
    for seat in range(1, view.players):
        link.first_clue[seat] = clues
        for turn in range(view.turns):
            if view.movers[turn] == seat and (view.rules.passes or view.moves[turn] != PASS):
                link.clue_turns[clues], link.clue_moves[clues] = turn, view.moves[turn]
                clues += 1
    link.first_clue[view.players] = clues


@inlined
def _propose_swap(link: Row, view: Row, key: int, hands: Ints) -> bool:
    """Let two opponents exchange a card or two. Tells whether their passes allow the result."""
    if link.holder_count < 2:
        return False
    first = below(draw(key, 0), link.holder_count)
    second = below(draw(key, 1), link.holder_count - 1)
    one, other = link.holders[first], link.holders[second + (second >= first)]
    for seat in range(view.players):
        link.proposal[seat] = hands[seat]
    for swap in range(1 + (key >> 40 & 1)):
        luck = draw(key, 2 + swap)
        both = _any_card(link.proposal[one], luck) | _any_card(link.proposal[other], luck >> 32)
        link.proposal[one] ^= both
        link.proposal[other] ^= both
    forbidden = (
        link.proposal[one] & view.ruled_out[one] | link.proposal[other] & view.ruled_out[other]
    )
    return bool(forbidden == 0)


@inlined
def _any_card(hand: int, luck: int) -> int:
    for _ in range(below(luck, count(hand))):
        hand &= hand - 1
    return hand & -hand


@inlined
def _draw_models(
    chain: Chain, roster: Roster, players: int, key: int, hands: Ints, seats: Ints
) -> None:
    """Draw each opponent's model, given the hands: one for them all, or else one each."""
    link, models = chain.link[0], chain.models
    each_its_own = 1 - ALL_ALIKE
    for model in range(len(models)):
        link.chances[0, model] = ALL_ALIKE  # The viewer's row stands for all the seats together.
    for seat in range(1, players):
        for model in range(len(models)):
            link.chances[seat, model] = _chance_of_moves(chain, roster, seat, hands[seat], model)
            link.chances[0, model] *= link.chances[seat, model]
        each_its_own *= _evidence(link, models, seat)
    all_alike = _evidence(link, models, 0)
    alike = fraction(draw(key, -1)) * (all_alike + each_its_own) < all_alike
    for seat in range(1, players):
        row = 0 if alike else seat
        left = fraction(draw(key, row)) * _evidence(link, models, row)
        for model in range(len(models)):
            seats[seat] = model + 1 if left >= 0 else seats[seat]
            left -= models[model].prior * link.chances[row, model]


@inlined
def _evidence(link: Row, models: Rows, row: int) -> float:
    evidence = 0.0
    for model in range(len(models)):
        evidence += models[model].prior * link.chances[row, model]
    return evidence


@called
def _chance_of_moves(chain: Chain, roster: Roster, seat: int, hand: int, model: int) -> float:
    """How likely a model was to make a seat's moves, if that seat holds `hand` now."""
    link, slip, chance = chain.link[0], chain.models[model].slip, 1.0
    for clue in range(link.first_clue[seat], link.first_clue[seat + 1]):
        game = chain.moments[link.clue_turns[clue]]
        game.hands[seat] = game.hands[seat] & ~link.hidden | hand
        legal = legal_actions(game)
        if legal & legal - 1:
            own = _chance_of_action(game, legal, link.clue_moves[clue], roster, chain.models, model)
            chance *= (1 - slip) * own + slip / count(legal)
    return chance


@inlined
def _chance_of_action(
    game: Row, legal: int, action: int, roster: Roster, models: Rows, model: int
) -> float:
    player, sharpness = roster.players[model + 1], models[model].sharpness
    if player.strategy == RANDOM or player.strategy == DUMMY:
        return card_share(player.strategy, legal & DECK, action)
    if player.strategy >= 0:
        hand, passes_left = game.hands[game.turn], game.passes_left[game.turn]
        chosen = choose(player.strategy, game.rules.deck, hand, legal, passes_left, 0)
        return 1.0 if chosen == action else 0.0
    reading, slot = roster.desk[0].reading, count(legal & (1 << action) - 1)
    consider(game, legal, player.net, roster, reading)
    if not sharpness and player.strategy == GREEDY_NET:
        return 1.0 if best_slot(reading.scores, reading.slots) == slot else 0.0
    for each in range(reading.slots if sharpness else 0):
        reading.scores[each] *= sharpness
    as_chances(reading)
    return float(reading.scores[slot])
