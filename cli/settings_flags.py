"""Every training setting as a flag, laid over a TOML file."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, get_origin

from cyclopts import Group, Parameter
from docstring_parser import parse_from_object

from ..train.settings import Settings
from .flags import whole_numbers

# The field that each section of the help starts with.
_SECTIONS = {
    "seconds": "The run",
    "players": "The game",
    "opponents": "Opponents",
    "network": "Networks",
    "advantages": "PPO",
    "eval_opponents": "Measuring and saving",
}
_FLAG_TYPES: dict[str, Any] = {"opponents": tuple[str, ...], "reward": str}


def with_settings_flags(
    *, defaults: Settings | None = None, without: tuple[str, ...] = ()
) -> Callable[[Any], Any]:
    """Give a command, which takes `**flags`, one flag a setting. It gets only those given."""

    def add_flags(command: Any) -> Any:
        signature = inspect.signature(command)
        own = [each for each in signature.parameters.values() if each.name != "flags"]
        flags = [flag for flag in _flags(defaults or Settings()) if flag.name not in without]
        command.__signature__ = signature.replace(parameters=[*own, *flags])
        command.__annotations__ |= {flag.name: flag.annotation for flag in flags}
        return command

    return add_flags


def settings_from(config: Path | None, flags: Mapping[str, Any]) -> Settings:
    """The defaults, changed by the file, changed by the flags."""
    return (Settings.from_toml(config) if config else Settings()).changed(flags)


def _flags(defaults: Settings) -> list[inspect.Parameter]:
    helps = {each.arg_name: each.description for each in parse_from_object(Settings).params}
    flags, group = [], Group("")
    for place, field in enumerate(fields(Settings)):
        if field.name in _SECTIONS:
            group = Group(_SECTIONS[field.name], sort_key=place)
        kind = _FLAG_TYPES.get(field.name, field.type)
        flag = Parameter(
            help=f"{helps[field.name]}{_shown(getattr(defaults, field.name))}",
            group=group,
            show_default=False,
            consume_multiple=get_origin(kind) is tuple,
            converter=whole_numbers if field.name == "players" else None,
            negative=None if kind is bool else (),
        )
        flags.append(
            inspect.Parameter(
                field.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[kind, flag],
            )
        )
    return flags


def _shown(default: Any) -> str:
    if isinstance(default, Mapping):
        default = tuple(f"{name}@{weight:g}" for name, weight in default.items())
    if isinstance(default, tuple):
        default = " ".join(map(str, default))
    return "" if default is None else f" [default: {default}]"
