"""Every training setting as a flag, laid over a TOML file."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from cyclopts import Group, Parameter
from docstring_parser import parse_from_object

from ..support.errors import UserError
from ..train.settings import Settings
from ..train.settings.checking import toml_value
from .flags import whole_numbers

# The field that each section of the help starts with.
_SECTIONS = {
    "seconds": "The run",
    "players": "The game",
    "opponents": "Opponents",
    "network": "Networks",
    "algorithm": "Learning",
    "eval_opponents": "Evaluating and saving",
}
_FLAG_TYPES: dict[str, Any] = {
    "opponents": tuple[str, ...],
    **dict.fromkeys(("reward", "rules", "passes", "network", "algorithm", "teacher"), str),
}
_SET = Parameter(
    help="NAME=VALUE: a setting that your algorithm declares, as in tau=0.05. Repeat it for more.",
    group=Group("Your own algorithm", sort_key=len(fields(Settings))),
    negative=(),
)


def with_settings_flags(
    *, defaults: Mapping[str, Any] | None = None, without: Collection[str] = ()
) -> Callable[[Any], Any]:
    """Give a command, which takes `**flags`, one flag a setting. It gets only those given."""

    def add_flags(command: Any) -> Any:
        signature = inspect.signature(command)
        own = [each for each in signature.parameters.values() if each.name != "flags"]
        flags = [flag for flag in _flags(defaults or {}) if flag.name not in without]
        if "algorithm" not in without:
            flags.append(_flag("set", list[str], _SET))
        command.__signature__ = signature.replace(parameters=[*own, *flags])
        command.__annotations__ |= {flag.name: flag.annotation for flag in flags}
        return command

    return add_flags


def settings_from(config: str | None, flags: Mapping[str, Any]) -> Settings:
    """The defaults, changed by the file, changed by the flags."""
    return (Settings.from_toml(config) if config else Settings()).changed(named_by(flags))


def named_by(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that some flags name, with each --set NAME=VALUE as one of them."""
    named = {name: value for name, value in flags.items() if name != "set"}
    for text in flags.get("set") or ():
        name, _, value = text.partition("=")
        if not (name and value):
            raise UserError(f"--set takes NAME=VALUE, as in --set tau=0.05, not '{text}'.")
        named[name.replace("-", "_")] = toml_value(value)
    return named


def leads() -> bool:
    """False in every `torchrun` process but rank 0. Only that one reads a settings file."""
    from ..train.parallel.ranks import torchrun_rank

    return not torchrun_rank()


@cache
def _helps() -> dict[str, str]:
    return {each.arg_name: each.description or "" for each in parse_from_object(Settings).params}


def _flags(defaults: Mapping[str, Any]) -> list[inspect.Parameter]:
    flags, group = [], Group("")
    for place, field in enumerate(fields(Settings)):
        if field.name in _SECTIONS:
            group = Group(_SECTIONS[field.name], sort_key=place)
        kind = _FLAG_TYPES.get(field.name) or _unconstrained(field.type)
        usual = field.default_factory() if callable(field.default_factory) else field.default
        flag = Parameter(
            help=f"{_helps()[field.name]}{_shown(defaults.get(field.name, usual))}",
            group=group,
            show_default=False,
            consume_multiple=get_origin(kind) is tuple,
            converter=whole_numbers if field.name == "players" else None,
            negative=None if kind is bool else (),
        )
        flags.append(_flag(field.name, kind, flag))
    return flags


def _flag(name: str, kind: Any, flag: Parameter) -> inspect.Parameter:
    annotation = Annotated[kind | None, flag]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _unconstrained(annotation: Any) -> Any:
    """The type that a flag's text is parsed as. `Settings` checks the rest, in its own words."""
    origin = get_origin(annotation)
    if origin is Literal:
        return str
    if origin in (Annotated, Union, UnionType):
        return _unconstrained(get_args(annotation)[0])
    return annotation


def _shown(default: Any) -> str:
    if isinstance(default, Mapping):
        default = tuple(f"{name}@{weight:g}" for name, weight in default.items())
    if isinstance(default, tuple):
        default = " ".join(map(str, default))
    return "" if default is None else f" [default: {default}]"
