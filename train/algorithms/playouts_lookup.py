"""The algorithm `playouts` for a lookup network, which plays for itself and needs no torch."""

from functools import cached_property

import numpy as np

from ...agents.policy import Policy
from ...agents.seating.loop import Seating
from ...agents.seating.roster import (
    CALLER,
    Roster,
    as_chances,
    consider,
    drawn_slot,
    play_on,
    roster_of,
)
from ...nets.compiled.lookup_player import READING, PackedNet, add_gradient, score
from ...nets.kinds.layers import Table
from ...nets.kinds.registry import kind_of
from ...nets.model import Model
from ...rules.bits import MAX_LEGAL
from ...rules.core import legal_actions, step
from ...rules.engine import GAME, luck
from ...rules.options import REWARDS
from ...rules.redeal import rewind
from ...rules.rewards import payoff
from ...support.chance import stream
from ...support.compiled import Floats, Ints, Rows, kernel
from .adam import Adam
from .algorithm import Algorithm, Arrays
from .batch import Batch
from .stand_ins import stand_in, with_stand_ins

# A choice whose actions had different results.
LESSON = np.dtype([("reading", READING), ("results", np.float32, MAX_LEGAL)], align=True)
_SCORE_DEVIATION = 0.25


class LookupPlayouts(Algorithm):
    """The gradient is worked out by the network's own kernel."""

    def _needs_torch(self) -> bool:
        return False

    def setup(self) -> None:
        task = self.task
        self._stand_in = stand_in(self.settings.playout, task.options.rules)
        self._kind = kind_of(task.architecture, task.options.view, task.options.rules)
        weights = task.weights or self._fresh_weights()
        self._net = PackedNet.of(weights)
        self._weights = self._net.parts(weights)
        self._adam = Adam(self._net.tables, self._net.biases)
        self._reward = REWARDS.index(str(task.options.reward))

    @cached_property
    def policy(self) -> Policy:
        model = Model.stored(self._kind, self._weights)
        return Policy(model, options=self.task.options, sample=self.settings.sample, name="learner")

    def play(self, batch: Batch) -> Rows:
        seating = Seating(batch.games, batch.opponents, batch.seats)
        roster = roster_of([*with_stand_ins(batch.opponents, self._stand_in), self.policy])
        # Without the caller's entry, the learner is the player that CALLER finds.
        roster = roster._replace(players=roster.players[:CALLER])
        spare, lessons = np.zeros(1, GAME), [np.zeros(0, np.uint8)]
        for rows in seating.turns():
            room = np.empty(len(rows), LESSON)
            count, playouts = _decide(
                batch.games.state, rows, batch.seats, roster, self._reward, spare, room
            )
            batch.count(rows, playouts)
            lessons.append(room[:count].view(np.uint8))  # Bytes are quicker to join than records.
        return np.concatenate(lessons).view(LESSON)

    def update(self, lessons: Rows, batch: Batch) -> dict[str, float]:
        settings, adam = self.settings, self._adam
        rate = self.scheduled("learning_rate")
        ent_coef = self.scheduled("ent_coef")
        # Every worker makes as many steps, since each step adds up their gradients.
        steps = max(round(batch.ranks.gather([len(lessons)]).mean() / settings.batch_size), 1)
        entropy = 0.0
        for _ in range(settings.epochs):
            for chosen in np.array_split(batch.rng.permutation(len(lessons)), steps):
                entropy += self._add_gradient(lessons, chosen, ent_coef)
                batch.ranks.add_up(adam.gradient)
                adam.ascend(rate)
        vars(self).pop("policy", None)
        seen = max(len(lessons) * settings.epochs, 1)
        return {"entropy": entropy / seen, "learning_rate": rate}

    def _warm_up(self, batch: Batch) -> None:
        self._add_gradient(self.play(batch), np.zeros(0, np.int64), 0.0)

    def state_dict(self) -> Arrays:
        weights = {f"learner/{name}": array.copy() for name, array in self._weights.items()}
        return weights | {f"adam/{name}": array for name, array in self._adam.state_dict().items()}

    def load_state_dict(self, state: Arrays) -> None:
        for name, array in self._weights.items():
            array[:] = state[f"learner/{name}"].reshape(array.shape)
        self._adam.load_state_dict({name.removeprefix("adam/"): a for name, a in state.items()})
        vars(self).pop("policy", None)

    def _add_gradient(self, lessons: Rows, chosen: Ints, ent_coef: float) -> float:
        net, (to_tables, to_biases) = self._net, self._adam.gradients
        weights, to = (net.tables, net.biases), (to_tables, to_biases)
        return _gradient(lessons, chosen, net.layout, weights, ent_coef, to)

    def _fresh_weights(self) -> Arrays:
        self._kind.check_size()
        rng = np.random.default_rng(abs(stream(self.settings.seed, "weights")))
        return {
            f"{name}.weight": rng.normal(
                scale=layer.deviation if isinstance(layer, Table) else _SCORE_DEVIATION,
                size=layer.shapes()["weight"],
            ).astype(np.float32)
            for name, layer in self._kind.layers().items()
        }


@kernel
def _decide(
    games: Rows, rows: Ints, seats: Ints, roster: Roster, reward: int, spare: Rows, lessons: Rows
) -> tuple[int, int]:
    """Play out each action of the learner's choice in each of `rows`, then take one at random.

    The learner is the roster's last player. Counts the `lessons` filled, and the playouts.
    """
    filled = playouts = 0
    for row in rows:
        game, lesson = games[row], lessons[filled]
        reading, differ = lesson.reading, False
        consider(game, legal_actions(game), roster.players[CALLER].net, roster, reading)
        for slot in range(reading.slots):
            rewind(spare[0], game)
            step(spare[0], reading.actions[slot])
            play_on(spare[0], seats, row, roster)
            lesson.results[slot] = payoff(reward, spare[0], game.turn)
            differ |= lesson.results[slot] != lesson.results[0]
        filled, playouts = filled + differ, playouts + reading.slots
        step(game, reading.actions[drawn_slot(reading, luck(game))])
    return filled, playouts


@kernel
def _gradient(
    lessons: Rows,
    chosen: Ints,
    layout: Rows,
    net: tuple[Floats, Floats],
    ent_coef: float,
    to: tuple[Floats, Floats],
) -> float:
    """Add the objective's gradient on the `chosen` lessons, and return their summed entropy."""
    slopes, entropies = np.empty(MAX_LEGAL, np.float32), 0.0
    for index in chosen:
        reading, results = lessons[index].reading, lessons[index].results
        score(layout[0], net[0], net[1], reading)
        as_chances(reading)
        chances, expected = reading.scores, 0.0
        for slot in range(reading.slots):
            surprise = -np.log(max(chances[slot], 1e-30))
            slopes[slot] = results[slot] + ent_coef * surprise
            expected += chances[slot] * slopes[slot]
            entropies += chances[slot] * surprise
        for slot in range(reading.slots):
            slopes[slot] = chances[slot] * (slopes[slot] - expected)
        add_gradient(layout[0], net[0], reading, slopes, to[0], to[1])
    return entropies
