"""Write docs/api.md from every package's `__all__`: python docs/make_api.py

Annotations and docstrings are read from our own source. Their values at run time would print
differently with each version of Python and of the libraries.
"""

import ast
import dataclasses
import importlib
import inspect
import pkgutil
import textwrap
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from pathlib import Path
from types import ModuleType
from typing import Any

import sevens

PAGE = Path(__file__).with_name("api.md")
LINE_LENGTH = 100
INTRODUCTION = """\
# API reference

<!-- Do not edit. `python docs/make_api.py` writes this page from the docstrings. -->

This page lists every public Python name. `sevens COMMAND --help` does the same for flags, and the
[glossary](glossary.md) explains the words. Signatures use these short names:

| Type | Stands for |
|---|---|
| `AgentLike` | an [agent's name](bots.md#naming-an-agent) or path, an `Agent`, or a function |
| `RulesLike` | a preset's name, or a `Rules` |
| `**rule_options` | the [rules' options](rules.md#options-and-presets), such as `passes` |
| `Ints`, `Floats`, `Flags` | NumPy arrays of int64, float32 and bool |
| `Move` | a `Card`, or `"pass"` |
| `Advance` | a function that is called with the amount of work done since its last call |"""

# Members that only our own packages call. Listing them would promise that they keep working.
INTERNAL = {
    "Algorithm": ("unused",),
    "Batch": ("games", "seats", "opponents", "seed", "ranks", "work", "held_by", "count"),
    "Rollout": (
        *("batch", "dealt", "options", "turns", "inputs", "cards"),
        *("log_probs", "slots", "positions", "read"),
    ),
    "Options": ("without",),
    "Estimate": ("figure", "margin"),
    "Game": ("at", "replay"),
    "Policy": ("model", "player", "scores"),
    "Rules": ("codes", "from_codes"),
    "Views": ("knows", "unchecked", "veiled"),
}
# Classes that cannot be imported without an optional library.
OPTIONAL = {"envs/open_spiel/bots.py": "BotAgent"}

Definition = ast.FunctionDef | ast.AnnAssign


def public_packages() -> list[ModuleType]:
    """The packages that have an `__all__`."""
    names = [found.name for found in pkgutil.iter_modules(sevens.__path__) if found.ispkg]
    packages = [importlib.import_module(f"sevens.{name}") for name in sorted(names)]
    return [package for package in packages if hasattr(package, "__all__")]


def reference() -> str:
    """The text of the page."""
    packages = public_packages()
    index, anchors = ["| Package | Names |", "|---|---|"], Counter[str]()

    def link(text: str, heading: str) -> str:
        """`Turns` and `turns` have the same anchor, so Markdown numbers the second."""
        anchor = heading.replace(".", "").lower()
        earlier, anchors[anchor] = anchors[anchor], anchors[anchor] + 1
        return f"[`{text}`](#{anchor}{f'-{earlier}' if earlier else ''})"

    for package in packages:
        links = [link(name, f"{package.__name__}.{name}") for name in package.__all__]
        index.append(f"| {link(package.__name__, package.__name__)} | {', '.join(links)} |")
    optional = list(_optional_classes())
    for module, name, _ in optional:
        index.append(f"| {link(module, module)} | {link(name, f'{module}.{name}')} |")
    paragraphs = [INTRODUCTION, "\n".join(index)]
    for package in packages:
        paragraphs += [f"## `{package.__name__}`", *_module(package)]
    for module, name, texts in optional:
        paragraphs += [f"## `{module}`", texts[0], f"### `{module}.{name}`", *texts[1:]]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _optional_classes() -> Iterator[tuple[str, str, list[str]]]:
    """Each of `OPTIONAL`, with its package's docstring, its signature and its own docstring."""
    for file, name in OPTIONAL.items():
        path = Path(sevens.__path__[0], file)
        package, module = (
            ast.parse(each.read_text("utf-8")) for each in (path.with_name("__init__.py"), path)
        )
        [cls] = [node for node in module.body if getattr(node, "name", "") == name]
        [init] = [node for node in cls.body if getattr(node, "name", "") == "__init__"]
        signature = f"```py\n{name}({ast.unparse(init.args).removeprefix('self, ')})\n```"
        dotted = ".".join(["sevens", *Path(file).parent.parts])
        yield dotted, name, [_docstring(package), signature, _docstring(cls)]


def _module(module: ModuleType) -> Iterator[str]:
    yield inspect.cleandoc(module.__doc__ or "")
    first_names: dict[int, str] = {}
    for name in module.__all__:
        value = getattr(module, name)
        yield f"### `{module.__name__}.{name}`"
        if (first := first_names.setdefault(id(value), name)) != name:
            yield f"Another name for `{first}`."
        elif inspect.ismodule(value):
            yield from _module(value)
        elif inspect.isclass(value):
            yield from _class(name, value)
        elif callable(value):
            yield _signature(name, _source(value), value)
            yield _docstring(_source(value))
        else:
            yield f"The constant `{value!r}`."
        for cls in _unnamed_types(value, module.__name__) if callable(value) else ():
            yield f"#### `{cls.__name__}`, which `{name}` gives"
            yield from _class(cls.__name__, cls, constructor=False)


def _class(name: str, cls: type, *, constructor: bool = True) -> Iterator[str]:
    members = _public_members(cls)
    if constructor and "__init__" in _members(cls):
        yield _signature(name, _members(cls)["__init__"][0], cls.__init__)
    yield _docstring(_source(cls))
    for base in filter(_is_public, cls.__mro__[1:]):
        yield f"It is a subclass of `{base.__name__}`, and has its attributes and methods too."
        members = {key: member for key, member in members.items() if key not in _members(base)}
    rows, methods = [], []
    for member, (node, doc) in members.items():
        if isinstance(node, ast.AnnAssign):
            rows.append((member, ast.unparse(node.annotation), _field_default(cls, node), doc))
        elif _decorators(node) & {"property", "cached_property"}:
            rows.append((member, ast.unparse(node.returns), "", doc))
        else:
            methods += [_signature(f"{name}.{member}", node, getattr(cls, member)), doc]
    yield _table(rows)
    yield from methods


def _public_members(cls: type) -> dict[str, tuple[Definition, str]]:
    return {
        name: member
        for name, member in _members(cls).items()
        if not name.startswith("_") and name not in INTERNAL.get(cls.__name__, ())
    }


def _members(cls: type) -> dict[str, tuple[Definition, str]]:
    """Fields and methods with their docstrings, including those inherited from our own classes."""
    members: dict[str, tuple[Definition, str]] = {}
    for owner in filter(_is_ours, reversed(cls.__mro__)):
        body = _source(owner).body
        for node, following in zip_longest(body, body[1:]):
            if isinstance(node, ast.AnnAssign):
                name, doc = ast.unparse(node.target), _bare_string(following)
            elif isinstance(node, ast.FunctionDef) and not _is_setter(node):
                name, doc = node.name, _docstring(node)
            else:
                continue
            members[name] = node, doc or (members[name][1] if name in members else "")
    return members


def _unnamed_types(value: Any, package: str) -> list[type]:
    """The package's classes that a function returns or a class holds, but that are not public."""
    if inspect.isclass(value):
        nodes = [node for node, _ in _public_members(value).values()]
    else:
        nodes = [_source(value)]
    found: list[type] = []
    for node in nodes:
        for name in ast.walk(node.annotation if isinstance(node, ast.AnnAssign) else node.returns):
            cls = vars(inspect.getmodule(value)).get(getattr(name, "id", None))
            is_near = inspect.isclass(cls) and cls.__module__.startswith(package)
            if is_near and not (cls is value or _is_public(cls)):
                found += [cls, *_unnamed_types(cls, package)]
    return list(dict.fromkeys(found))


def _signature(name: str, node: ast.FunctionDef, function: Any) -> str:
    """A code block. It is marked `py`, since the manual's `python` blocks are run."""
    arguments, parameters = node.args, inspect.signature(function).parameters

    def written(argument: ast.arg, default: ast.expr | None = None, stars: str = "") -> list[str]:
        if argument.annotation is None:  # self or cls
            return []
        text = f"{stars}{argument.arg}: {_annotation(argument.annotation)}"
        if default:
            text += f" = {_value(parameters[argument.arg].default, default)}"
        return [text]

    positional, words = arguments.posonlyargs + arguments.args, []
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    for argument, default in zip(positional, defaults, strict=True):
        words += written(argument, default) + ["/"] * (argument in arguments.posonlyargs[-1:])
    if arguments.vararg or arguments.kwonlyargs:
        words += written(arguments.vararg, stars="*") if arguments.vararg else ["*"]
    for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        words += written(argument, default)
    words += written(arguments.kwarg, stars="**") if arguments.kwarg else []

    result = "" if node.name == "__init__" else f" -> {_annotation(node.returns)}"
    text = f"{name}({', '.join(words)}){result}"
    if len(text) > LINE_LENGTH:
        text = "\n".join([f"{name}(", *(f"    {word}," for word in words), f"){result}"])
    return f"```py\n{text}\n```"


def _field_default(cls: type, node: ast.AnnAssign) -> str:
    name = ast.unparse(node.target)
    field = getattr(cls, "__dataclass_fields__", {}).get(name)
    if field and field.default_factory is not dataclasses.MISSING:
        return _value(field.default_factory(), node.value)
    return _value(getattr(cls, name), node.value) if node.value and hasattr(cls, name) else ""


def _value(value: object, source: ast.expr) -> str:
    """A default as a literal, or else as the source writes it."""
    try:
        ast.literal_eval(repr(value))
    except (SyntaxError, ValueError):
        return ast.unparse(source)
    return repr(value) if len(repr(value)) < LINE_LENGTH else ast.unparse(source)


def _table(rows: list[tuple[str, str, str, str]]) -> str:
    """Attributes as a table, without its empty columns."""
    cells = [[*(code and f"`{code}`" for code in codes), doc] for *codes, doc in rows]
    headings = ["Attribute", "Type", "Default", "Meaning"]
    shown = [column for column in range(len(headings)) if any(row[column] for row in cells)]
    lines = [
        " | ".join(" ".join(row[column].split()).replace("|", r"\|") for column in shown)
        for row in [headings, ["---"] * len(headings), *cells]
    ]
    return "\n".join(f"| {line} |" for line in lines) if rows else ""


@cache
def _source(value: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def _docstring(node: ast.FunctionDef | ast.ClassDef | ast.Module) -> str:
    return ast.get_docstring(node) or ""


def _bare_string(node: ast.stmt | None) -> str:
    """The text of a statement that is only a string, as a field's docstring is."""
    match node:
        case ast.Expr(value=ast.Constant(value=str(text))):
            return text
    return ""


def _annotation(node: ast.expr) -> str:
    """An annotation, without the quotes of a forward reference."""
    return str(node.value) if isinstance(node, ast.Constant) else ast.unparse(node)


def _decorators(node: ast.FunctionDef) -> set[str]:
    return {ast.unparse(decorator) for decorator in node.decorator_list}


def _is_setter(node: ast.FunctionDef) -> bool:
    return f"{node.name}.setter" in _decorators(node)


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("sevens.")


def _is_public(cls: type) -> bool:
    return any(
        getattr(package, name) is cls for package in public_packages() for name in package.__all__
    )


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8", newline="\n")
