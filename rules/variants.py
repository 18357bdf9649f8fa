"""Which game is played: the rule options, and the presets that name sets of them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from numbers import Integral
from typing import Any

from ..support.errors import UserError, check_choice, suggestion
from .cards import SEVENS, mask_of
from .core import RuleCodes

# For each opening, the cards whose first holder starts.
OPENINGS = {seven: mask_of([seven]) for seven in ("7C", "7D", "7H", "7S")}
OPENINGS |= {"any": SEVENS, "all": OPENINGS["7D"]}
FINISHES = ("first", "places")
MAX_PASSES = 9


@dataclass(frozen=True)
class Rules:
    """The rules of a game. The defaults are the contest's."""

    opening: str = "7D"
    """The seven that must be laid first, `any`, or `all` to lay every seven before play."""
    passes: int | None = None
    """How often a seat may pass, by choice or not, from 1 to 9. With none, play is forced."""
    finish: str = "first"
    """`first` ends the game with its winner; `places` plays on until every seat has a place."""

    def __post_init__(self) -> None:
        check_choice("opening", self.opening, OPENINGS)
        check_choice("finish", self.finish, FINISHES)
        if (passes := self.passes) is not None:
            whole = isinstance(passes, Integral) and not isinstance(passes, bool)
            if not (whole and 1 <= passes <= MAX_PASSES):
                raise UserError(
                    f"passes must be a whole number from 1 to {MAX_PASSES}, or none for forced "
                    f"play, not {passes!r}."
                )
            object.__setattr__(self, "passes", int(passes))

    @classmethod
    def of(cls, rules: "str | Rules" = "contest", **options: Any) -> "Rules":
        """A preset, or other rules, with some options changed. `opening=None` changes nothing."""
        # `dataclasses.asdict` turns the rules inside `Options` into a dict, so that is taken too.
        if isinstance(rules, Mapping) and rules.keys() <= set(RULE_OPTIONS):
            rules = cls.of(**rules)
        elif not isinstance(rules, Rules):
            check_choice("rules", rules, PRESETS)
            rules = PRESETS[rules]
        for name in sorted(options.keys() - RULE_OPTIONS):
            cure = suggestion(name, RULE_OPTIONS) or f" The rules take {', '.join(RULE_OPTIONS)}."
            raise UserError(f"There is no option '{name}'.{cure}")
        if options.get("opening") is None:
            options.pop("opening", None)
        return replace(rules, **options) if options else rules

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Rules":
        """The rules among the keys of a stored object. Those that it lacks are the contest's."""
        return cls(**{name: stored[name] for name in RULE_OPTIONS if name in stored})

    @classmethod
    def from_codes(cls, codes: RuleCodes) -> "Rules":
        """The inverse of `codes`."""
        opening = next(name for name, cards in OPENINGS.items() if cards == codes.opening)
        return cls(
            opening="all" if codes.sevens_laid else opening,
            passes=codes.passes or None,
            finish="places" if codes.to_places else "first",
        )

    @property
    def codes(self) -> RuleCodes:
        """The rules as a game holds them."""
        return RuleCodes(
            opening=OPENINGS[self.opening],
            sevens_laid=int(self.opening == "all"),
            passes=self.passes or 0,
            to_places=int(self.finish == "places"),
        )

    def to_json(self) -> dict[str, Any]:
        """Each option by name."""
        return asdict(self)

    @property
    def shows_standing(self) -> bool:
        """Whether observations end with each seat's hand size, passes left and place."""
        return self.passes is not None or self.finish == "places"

    def __str__(self) -> str:
        """A preset's name, and any options that differ from it, as in "contest, opening any"."""
        changes = {
            name: [
                f"{option} {'none' if value is None else value}"
                for option, value in self.to_json().items()
                if value != getattr(preset, option)
            ]
            for name, preset in PRESETS.items()
        }
        nearest = min(changes, key=lambda name: len(changes[name]))
        return ", ".join([nearest, *changes[nearest]])


RulesLike = str | Rules

RULE_OPTIONS = tuple(field.name for field in fields(Rules))
CONTEST = Rules()
PRESETS = {"contest": CONTEST, "shichinarabe": Rules(opening="all", passes=3, finish="places")}
