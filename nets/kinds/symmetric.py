"""The `symmetric` network."""

from ..features.arms import arm_states
from ..features.feature import Feature, Level
from ..features.seats import ARM_PASTS, SEATS, STANDING
from ..graph.operations import Constant, Dense, Gather, Graph, Lookup, Read, Value, linear, relu
from .architecture import Kind, Weights
from .layers import Layer, Linear, Table


class Symmetric(Kind):
    """A network that treats all suits alike, and both arms of a suit unless it is `sided`.

    Arms are embedded from their states and summed into suits, and suits into a context.
    A playable card is scored from its arm (both arms for a seven), its suit and that context.
    A pass is scored like a card, from a row of its own and the context.
    """

    @property
    def features(self) -> tuple[Feature, ...]:
        past = (SEATS, ARM_PASTS) if self.view == "history" else ()
        standing = (STANDING,) if self.rules.shows_standing else ()
        return (arm_states(self.sided), *past, *standing)

    def layers(self) -> dict[str, Layer]:
        [width] = self.architecture.hidden
        layers: dict[str, Layer] = {
            "arm": Table(self.features[0].limit, width, deviation=0.3),
            "suit": Linear(width, width),
            "context": Linear(width, width),
            "card_from_context": Linear(width, width, bias=False),
            "card": Linear(2 * width, width),
            "head": Linear(width, width),
            "score": Linear(width, 1, bias=False),
        }
        if self.view == "history":
            layers["arm_from_past"] = Linear(ARM_PASTS.width, width, bias=False)
            layers["from_seats"] = Linear(SEATS.width, 2 * width, bias=False)
        if self.rules.shows_standing:
            layers["suit_from_standing"] = Linear(STANDING.width, width, bias=False)
            layers["context_from_standing"] = Linear(STANDING.width, width, bias=False)
            layers["passing"] = Table(1, width, deviation=0.3)
        return layers

    def graph(self, weights: Weights) -> Graph:
        [width] = self.architecture.hidden

        def half(name: str, layer: str, x: Value, rows: slice, columns: slice) -> Value:
            return Dense(name, x, weights[f"{layer}.weight"][columns, rows].T)

        first, second, whole = slice(width), slice(width, None), slice(None)
        arms: Value = Lookup("arms", weights["arm.weight"], self.features[0])
        for_suits, for_context = list[Value](), list[Value]()
        if self.view == "history":
            seats = Read(SEATS)
            arms += linear(weights, "arm_from_past", Read(ARM_PASTS))
            arms = relu(arms + half("arm_from_seats", "from_seats", seats, whole, first))
            for_context.append(half("context_from_seats", "from_seats", seats, whole, second))
        if self.rules.shows_standing:
            standing = Read(STANDING)
            for_suits.append(linear(weights, "suit_from_standing", standing))
            for_context.append(linear(weights, "context_from_standing", standing))

        suits = linear(weights, "suit", Gather(arms, Level.SUIT).called("arms"))
        suits = relu(sum(for_suits, start=suits)).called("suit")
        context = linear(weights, "context", Gather(suits, Level.POSITION).called("suits"))
        context = relu(sum(for_context, start=context)).called("context")
        shared = linear(weights, "card_from_context", context).called("shared")

        def score(own: Value) -> Value:
            head = relu(linear(weights, "head", relu(own + shared).called("hidden")))
            return linear(weights, "score", head.called("head"))

        own_arms = Gather(arms, Level.CARD).called("own")
        card = Dense(
            "card_from_arms", own_arms, weights["card.weight"][:, first].T, weights["card.bias"]
        )
        nearby = card + half("card_from_suit", "card", Gather(suits, Level.CARD), second, whole)
        passing = weights.get("passing.weight")
        return Graph(
            _METHOD.format(width=width),
            score(nearby.called("nearby")),
            None if passing is None else score(Constant("passing", passing)),
        )


_METHOD = (
    "The network treats all suits alike. An arm is one side of a suit: 6 down to ace, or 8 up "
    "to king. Each of the eight arms becomes {width} numbers, looked up by how far it is laid and "
    "which of its other cards are in the hand. Arms are summed into suits, and suits into a "
    "context. A card is scored from its arm, its suit and that context."
)
