"""The rules and the heuristics restated slowly, with no bit masks, to check the real ones."""

import random

RANKS = "A23456789TJQK"
DECK = [rank + suit for suit in "CDHS" for rank in RANKS]


def rank(card):
    return RANKS.index(card[0]) + 1


def named(number, suit):
    return RANKS[number - 1] + suit


def small_deck(suits, ranks):
    numbers = range(7 - (ranks - 1) // 2, 8 + ranks // 2)
    return [card for card in DECK if card[1] in "DHSC"[:suits] and rank(card) in numbers]


def shuffled_hands(seed, players, deck=DECK):
    deck = deck.copy()
    random.Random(seed).shuffle(deck)
    return [sorted(deck[seat::players], key=DECK.index) for seat in range(players)]


def fits(card, table, opening="7D"):
    if not table:
        return rank(card) == 7 if opening == "any" else card == opening
    run = [rank(other) for other in table if other[1] == card[1]]
    return rank(card) in (min(run) - 1, max(run) + 1) if run else rank(card) == 7


class PlainGame:
    def __init__(self, hands, opening="7D"):
        self.hands = [sorted(hand, key=DECK.index) for hand in hands]
        self.opening = opening
        self.table = []
        self.history = []
        self.winner = None
        self.turn = 0
        self.ruled_out = [set() for _ in hands]
        while not self.playable():
            if opening == "any":
                self.ruled_out[self.turn] = {"7C", "7D", "7H", "7S"}
            self.turn += 1

    def playable(self):
        return [card for card in self.hands[self.turn] if fits(card, self.table, self.opening)]

    def play(self, card):
        assert card in (self.playable() or [None])
        self.history.append((self.turn, card))
        if card:
            self.hands[self.turn].remove(card)
            self.table.append(card)
        else:
            self.ruled_out[self.turn] |= {other for other in DECK if fits(other, self.table)}
        if self.hands[self.turn]:
            self.turn = (self.turn + 1) % len(self.hands)
        else:
            self.winner = self.turn


def smarty(view):
    for distance in range(6, -1, -1):
        for suit in "CDHS":
            for sign in (-1, 1):
                side = [named(7 + sign * step, suit) for step in range(7)]
                playable = [card for card in side if card in view.playable]
                if side[distance] in view.hand and playable:
                    return playable[0]


def outermost(view):
    suits = [card[1] for card in view.hand]
    return max(view.playable, key=lambda card: (abs(rank(card) - 7), suits.count(card[1])))


def blocker(view):
    def arm_score(outward):
        held = [card in view.hand for card in outward]
        if not any(held):
            return -0.5 * len(outward)
        others = held[: len(held) - held[::-1].index(True)].count(False)
        return others + (0.6 if others and held[-1] else 0)

    def score(card):
        lower = [named(number, card[1]) for number in range(rank(card) - 1, 0, -1)]
        higher = [named(number, card[1]) for number in range(rank(card) + 1, 14)]
        arms = [lower] * (rank(card) <= 7) + [higher] * (rank(card) >= 7)
        return round(sum(arm_score([c for c in arm if c in view.deck]) for arm in arms), 6)

    return max(view.playable, key=score)


def miser(view):
    card = blocker(view)
    lower, higher = range(1, rank(card)), range(rank(card) + 1, 14)
    arms = [lower] * (rank(card) <= 7) + [higher] * (rank(card) >= 7)
    holds_none = not any(named(number, card[1]) in view.hand for arm in arms for number in arm)
    spares = view.may_pass and view.passes_left[0] >= 2
    longest = max(sum(named(number, card[1]) in view.deck for number in arm) for arm in arms)
    return None if spares and longest >= 2 and holds_none else card


class PlainVariant:
    """A game under any opening, passes and finish, on the deck that its hands hold."""

    def __init__(self, hands, opening, passes, finish):
        self.hands = [sorted(hand, key=DECK.index) for hand in hands]
        self.opening, self.passes, self.finish = opening, passes, finish
        self.seats = range(len(hands))
        self.table, self.history = [], []
        self.passes_left = [passes or 0 for _ in hands]
        self.places = [None for _ in hands]
        self.laid_out = [[] for _ in hands]
        self.ruled_out = [set() for _ in hands]
        self.deck = [card for hand in hands for card in hand]
        sevens = [card for card in self.deck if rank(card) == 7]
        self.openers = {"any": sevens, "all": ["7D"]}.get(opening, [opening])
        self.turn = min(seat for seat in self.seats if set(self.openers) & set(hands[seat]))
        for seat in range(self.turn) if opening == "any" else ():
            self.ruled_out[seat] = set(sevens)
        if opening == "all":
            self.table = sevens
            self.hands = [[card for card in hand if card not in sevens] for hand in self.hands]

    @property
    def over(self):
        return 1 in self.places if self.finish == "first" else None not in self.places

    def is_open(self, card):
        """Whether every card from the seven up to this one lies on the table."""
        if not self.table:
            return card in self.openers
        inward = range(7, rank(card), 1 if rank(card) > 7 else -1)
        return card not in self.table and all(named(n, card[1]) in self.table for n in inward)

    def moves(self):
        cards = [card for card in self.hands[self.turn] if self.is_open(card)]
        may_pass = not cards or (self.passes_left[self.turn] > 0 and len(self.table) > 0)
        return cards + [None] * may_pass

    def free_places(self):
        return [seat + 1 for seat in self.seats if seat + 1 not in self.places]

    def play(self, card):
        seat = self.turn
        self.history.append((seat, card))
        if card:
            self.hands[seat].remove(card)
            self.table.append(card)
            if not self.hands[seat]:
                self.places[seat] = min(self.free_places())
        elif self.passes is None:
            self.ruled_out[seat] |= set(filter(self.is_open, self.deck))
        elif self.passes_left[seat]:
            self.passes_left[seat] -= 1
        else:
            self.places[seat] = max(self.free_places())
            self.table += self.hands[seat]
            self.laid_out[seat], self.hands[seat] = self.hands[seat], []
        if len(self.free_places()) == 1:
            self.places[self.places.index(None)] = self.free_places()[0]
        if not self.over:
            after = [*self.seats[seat + 1 :], *self.seats]
            self.turn = next(other for other in after if self.places[other] is None)
