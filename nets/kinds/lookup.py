"""The `lookup` network. It has no matrix product, so it can play inside the compiled loop."""

from ..compiled.lookup_player import PackedNet
from ..features.arms import arm_states
from ..features.feature import Feature, Level
from ..features.lookup_rows import ARM_CLUES, SEAT_STATES
from ..graph.operations import Constant, Gather, Graph, Lookup, Value, linear, relu
from .architecture import Kind, Weights
from .layers import Layer, Linear, Table

_DEVIATION = 0.1


class LookupNetwork(Kind):
    """A network that only adds up rows of tables.

    The context is the sum of a row for each arm's state. A card whose arms have the states a and
    b, which are the same but for a seven, scores

        bias[a] + bias[b] + score . relu(context + card[a] + card[b])

    Where the seats can be seen, each adds a row to the context. Under the history view each arm
    has a second row in every table, for its clues. A pass is scored like a card, from its own row.
    """

    @property
    def features(self) -> tuple[Feature, ...]:
        return (*self._of_arms.values(), *([SEAT_STATES] if self._sees_seats else []))

    def layers(self) -> dict[str, Layer]:
        [width] = self.architecture.hidden
        layers: dict[str, Layer] = {"score": Linear(width, 1, bias=False)}
        for name, feature in self._of_arms.items():
            layers[f"{name}_context"] = Table(feature.limit, width, _DEVIATION)
            layers[f"{name}_card"] = Table(feature.limit, width, _DEVIATION)
            layers[f"{name}_bias"] = Table(feature.limit, 1, deviation=0)
        if self._sees_seats:
            layers["seat_context"] = Table(SEAT_STATES.limit, width, deviation=0)
        if self.rules.shows_standing:
            layers["pass_card"] = Table(1, width, _DEVIATION)
            layers["pass_bias"] = Table(1, 1, deviation=0)
        return layers

    def graph(self, weights: Weights) -> Graph:
        def summed(part: str, level: Level) -> Value:
            first, *others = (
                Gather(Lookup(f"{name}_{part}", weights[f"{name}_{part}.weight"], feature), level)
                for name, feature in self._of_arms.items()
            )
            return sum(others, start=first)

        def score(own: Value, bias: Value) -> Value:
            return linear(weights, "score", relu(own + context).called("hidden")) + bias

        context = summed("context", Level.POSITION)
        if self._sees_seats:
            context += Lookup("seat_context", weights["seat_context.weight"], SEAT_STATES)
        context.called("context")
        cards = score(summed("card", Level.CARD).called("own"), summed("bias", Level.CARD))
        passing = None
        if self.rules.shows_standing:
            own, bias = (Constant(n, weights[f"{n}.weight"]) for n in ("pass_card", "pass_bias"))
            passing = score(own, bias)
        return Graph(_METHOD.format(width=self.architecture.hidden[0]), cards, passing)

    def player(self, weights: Weights) -> PackedNet:
        return PackedNet.of(weights)

    @property
    def _of_arms(self) -> dict[str, Feature]:
        clues = {"clue": ARM_CLUES} if self.view == "history" else {}
        return {"arm": arm_states(self.sided), **clues}

    @property
    def _sees_seats(self) -> bool:
        return self.view == "history" or self.rules.shows_standing


_METHOD = (
    "The network only adds up rows of tables. An arm is one side of a suit: 6 down to ace, or 8 "
    "up to king. Its state says how far it is laid and which of its other cards are in the hand, "
    "and names a row of {width} numbers. The rows of the eight arms are summed into a context. A "
    "card is scored from that context and from a second row for its own arm."
)
