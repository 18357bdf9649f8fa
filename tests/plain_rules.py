"""The rules and the heuristics restated slowly, with no bit masks, to check the real ones."""

import random

RANKS = "A23456789TJQK"
DECK = [rank + suit for suit in "CDHS" for rank in RANKS]


def rank(card):
    return RANKS.index(card[0]) + 1


def named(number, suit):
    return RANKS[number - 1] + suit


def shuffled_hands(seed, players):
    deck = DECK.copy()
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
        return round(sum(map(arm_score, arms)), 6)

    return max(view.playable, key=score)
