"""The `symmetric` network."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...rules.bits import ARMS
from ...rules.cards import PASS
from ..features.arms import Feature, Level, arm_states
from ..features.seats import ARM_PASTS, SEATS, STANDING
from ..graph.operations import Constant, Dense, Gather, Graph, Lookup, Read, Value, linear, relu
from .architecture import Kind, Weights
from .layers import Layer, Linear, Table

if TYPE_CHECKING:
    from torch import Tensor

    from ..networks import Network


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
        return (arm_states(self.architecture.sided), *past, *standing)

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
            return Dense(name, x, weights[f"{layer}.weight"].T[rows, columns])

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
            "card_from_arms", own_arms, weights["card.weight"].T[first], weights["card.bias"]
        )
        nearby = card + half("card_from_suit", "card", Gather(suits, Level.CARD), second, whole)
        passing = weights.get("passing.weight")
        return Graph(
            _METHOD.format(width=width),
            score(nearby.called("nearby")),
            None if passing is None else score(Constant("passing", passing)),
        )

    def forward(self, network: Network, inputs: Tensor, actions: Tensor) -> Tensor:
        import torch

        from ..compiled.row_sums import sum_rows
        from ..networks import Cards

        def project(pairs: Tensor, weight: Tensor) -> Tensor:
            """A linear map of sums of two arms. It is cheaper to map the few arm states first."""
            if self.view == "history":
                return sum_rows(arms, pairs) @ weight.T
            return sum_rows(arms @ weight.T, pairs)

        states, *others = network.split(inputs)
        # Arm a of decision n is arms[places[n, a]].
        arms, places = network.weight("arm"), states.long()
        for_context = []
        if self.view == "history":
            seats, past = others[:2]
            seats_for_arms, seats_for_context = network.apply_layer("from_seats", seats).chunk(2, 1)
            # Each arm starts as its state's row, plus its decision's row from the seats.
            from_seats = len(arms) + torch.arange(len(inputs), device=arms.device)
            pairs = torch.stack([places, from_seats[:, None].expand_as(places)], dim=2)
            arms = sum_rows(torch.cat([arms, seats_for_arms]), pairs.view(-1, 2))
            arms.addmm_(
                past.reshape(-1, ARM_PASTS.width), network.weight("arm_from_past").T
            ).relu_()
            places = torch.arange(len(arms), device=arms.device).view(-1, ARMS)
            for_context.append(seats_for_context)
        # Working in place spares large allocations, which cost more than the arithmetic.
        suits = project(places.view(-1, 2), network.weight("suit")).add_(network.bias("suit"))
        if self.rules.shows_standing:
            suits += network.apply_layer("suit_from_standing", others[-1]).repeat_interleave(4, 0)
            for_context.append(network.apply_layer("context_from_standing", others[-1]))
        context = network.apply_layer("context", suits.relu_().unflatten(0, (-1, 4)).sum(1))
        context = sum(for_context, start=context).relu_()
        shared = network.apply_layer("card_from_context", context)

        def score(hidden: Tensor) -> Tensor:
            head = network.apply_layer("head", hidden.relu_())
            return network.apply_layer("score", head.relu_())

        cards = Cards.among(actions)
        from_own, from_suit = network.weight("card").chunk(2, dim=1)
        own_suits = sum_rows(suits, cards.suits)
        hidden = torch.addmm(network.bias("card"), own_suits, from_suit.T)
        hidden += project(places.flatten()[cards.arms], from_own)
        hidden += sum_rows(shared, cards.positions)
        scores = cards.in_slots(score(hidden))
        if not self.rules.shows_standing:
            return scores
        return torch.where(actions == PASS, score(network.weight("passing") + shared), scores)


_METHOD = (
    "The network treats all suits alike. An arm is one side of a suit: 6 down to ace, or 8 up "
    "to king. Each of the eight arms becomes {width} numbers, looked up by how far it is laid and "
    "which of its other cards are in the hand. Arms are summed into suits, and suits into a "
    "context. A card is scored from its arm, its suit and that context."
)
