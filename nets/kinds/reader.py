"""The `reader` network, which infers the rivals' hands from what they chose to lay."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...support.errors import UserError
from ...support.option_advice import option_set_to
from ..features.arms import arm_states
from ..features.clues import RIVAL_CLUES, RIVAL_STATES
from ..features.feature import Feature, Level
from ..features.seats import STANDING
from ..graph.operations import (
    Constant,
    Gather,
    Graph,
    Lookup,
    Numbers,
    Read,
    Slice,
    Value,
    linear,
    relu,
)
from .architecture import Kind
from .layers import Layer, Linear, Table

_DEVIATION = 0.2
_SQUARE_LAYERS = ("prospects", "weight_of_rival", "context", "card", "head")
_SQUARE_TERMS = (
    *("rival_from_tokens", "prospects_from_rivals", "prospects_from_arms", "arm_from_tokens"),
    *("context_from_prospects", "card_from_context"),
)


@dataclass(frozen=True)
class Reader(Kind):
    """A network with a *token* for each rival and arm: what that rival seems to hold there.

    A rival's tokens give its *prospects*. An arm is its own state plus its tokens, each weighed by
    its rival's prospects, since a card matters more in the hand of a likely winner. A card is
    scored from its arm and a context, and a pass from a row of its own and that context.
    """

    def __post_init__(self) -> None:
        if self.view != "history":
            cure = option_set_to("view", "history")
            raise UserError(f"The network reader reads the history of the game. Add {cure}.")

    @property
    def features(self) -> tuple[Feature, ...]:
        standing = (STANDING,) if self.rules.shows_standing else ()
        return (arm_states(self.sided), RIVAL_STATES, RIVAL_CLUES, *standing)

    def layers(self) -> dict[str, Layer]:
        [width], states = self.architecture.hidden, self.features[0].limit
        layers: dict[str, Layer] = {
            "arm": Table(states, width, _DEVIATION),
            "arm_for_tokens": Table(states, width, _DEVIATION),
            "token": Linear(RIVAL_CLUES.width, width),
            "rival": Linear(RIVAL_STATES.width, width),
            **dict.fromkeys(_SQUARE_LAYERS, Linear(width, width)),
            **dict.fromkeys(_SQUARE_TERMS, Linear(width, width, bias=False)),
            "score": Linear(width, 1, bias=False),
        }
        if self.rules.shows_standing:
            layers["own_from_standing"] = Linear(STANDING.width, width, bias=False)
            layers["context_from_standing"] = Linear(STANDING.width, width, bias=False)
            layers["passing"] = Table(1, width, _DEVIATION)
        return layers

    def graph(self, weights: Mapping[str, Numbers]) -> Graph:
        def layer(name: str, x: Value) -> Value:
            return linear(weights, name, x)

        def states(name: str) -> Value:
            return Lookup(name, weights[f"{name}.weight"], self.features[0])

        def over_arms(x: Value, level: Level) -> Value:
            return Gather(x, level) * Constant("quarter", np.float32(0.25))

        def over_rivals(x: Value) -> Value:
            return Gather(x * share, Level.POSITION)

        def score(own: Value) -> Value:
            return layer(
                "score", relu(layer("head", relu(own + shared).called("hidden"))).called("head")
            )

        [width], seats, own = self.architecture.hidden, Read(RIVAL_STATES), states("arm")
        share = Slice(seats, 0, 1).called("share")
        tokens = relu(layer("token", Read(RIVAL_CLUES)) + states("arm_for_tokens")).called("tokens")
        rivals = layer("rival_from_tokens", over_arms(tokens, Level.RIVAL))
        rivals = relu(rivals + layer("rival", seats)).called("rivals")
        race = layer("prospects_from_rivals", over_rivals(rivals))
        race += layer("prospects_from_arms", over_arms(own, Level.POSITION))
        if self.rules.shows_standing:
            race += layer("own_from_standing", Read(STANDING))
        prospects = relu(layer("prospects", rivals) + race.called("race")).called("prospects")

        weight = layer("weight_of_rival", prospects) + Constant("ones", np.ones(width, np.float32))
        weighed = Gather(tokens * (weight * share).called("weight"), Level.ARM)
        arms = relu(layer("arm_from_tokens", weighed) + own).called("arms")
        context = layer("context", over_arms(arms, Level.POSITION))
        context += layer("context_from_prospects", over_rivals(prospects))
        if self.rules.shows_standing:
            context += layer("context_from_standing", Read(STANDING))
        shared = layer("card_from_context", relu(context).called("context"))
        passing = weights.get("passing.weight")
        return Graph(
            _METHOD.format(width=width),
            score(layer("card", Gather(arms, Level.CARD))),
            None if passing is None else score(Constant("passing", passing)),
        )


_METHOD = (
    "The network reads its rivals. An arm is one side of a suit: 6 down to ace, or 8 up to king. "
    "Each rival and arm become {width} numbers, from what that rival laid there and what it chose "
    "that over. Those give each rival's prospects, and are summed into arms, weighed by those "
    "prospects. A card is scored from its arm and from a context of all the arms and rivals."
)
