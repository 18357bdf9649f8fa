"""The files of a source entry, filled in from the templates, and their zip."""

import io
import re
import textwrap
import zipfile
from dataclasses import dataclass

from ...agents.choosing import TIE
from ...agents.hosting.bot_commands import BOT_TOML_VERSION
from ...support.compiled import Floats
from ...support.templates import templates
from .steps import Description


@dataclass(frozen=True)
class Language:
    """What an entry in one language consists of."""

    title: str
    source: str
    build: str
    run: str
    project: str = ""
    """Its Visual Studio project, which gets a solution."""


SOURCE_LANGUAGES = {
    "cpp": Language(
        title="C++98",
        source="bot.cpp",
        build="g++ -O2 -o bot bot.cpp",
        run="./bot",
        project="bot.vcxproj",
    ),
    "java": Language(
        title="Java 7", source="Bot.java", build="javac Bot.java", run="java -cp . Bot"
    ),
    "csharp": Language(
        title="C# 5",
        source="Bot.cs",
        build="mcs -optimize+ -out:Bot.exe Bot.cs",
        run="mono Bot.exe",
        project="Bot.csproj",
    ),
    "python": Language(title="Python 3", source="bot.py", build="", run="python bot.py"),
}

_PROJECT_ID = "{5E7E2014-7D07-4C3A-9B52-53455645E5B0}"


def entry_files(network: Description, lang: str, author: str, website: str) -> dict[str, bytes]:
    """An entry's files by name, entry.zip among them. The same arguments give the same bytes."""
    language = SOURCE_LANGUAGES[lang]
    values = {
        "network": network,
        "weights": network.weights,
        "language": language,
        "credits": credit_lines(author, website),
        "tie": TIE,
        "project_id": _PROJECT_ID,
        "toml_version": BOT_TOML_VERSION,
    }
    environment = templates(__package__, **_FILTERS)

    def filled(name: str, newline: str = "\n") -> bytes:
        text = environment.get_template(f"{name}.jinja").render(values)
        return text.replace("\n", newline).encode()

    files = {name: filled(name) for name in (language.source, "README.txt", "bot.toml")}
    if language.project:
        files[language.project.rpartition(".")[0] + ".sln"] = filled("solution.sln", "\r\n")
        files[language.project] = filled(language.project, "\r\n")
    return files | {"entry.zip": _zipped(files)}


def credit_lines(author: str, website: str) -> list[str]:
    """The lines for a header comment."""
    credits = {"Author": _one_line(author), "Website": _one_line(website)}
    return [f"{key}: {value}" for key, value in credits.items() if value]


def _decimal_lines(weights: Floats) -> list[str]:
    """Float literals. Nine digits name a float32 exactly, even if it is read as a double first."""
    literals = [f"{weight:#.9g}f," for weight in weights.tolist()]
    return [" ".join(literals[start : start + 6]) for start in range(0, len(literals), 6)]


def _hex_lines(weights: Floats) -> list[str]:
    """Eight hexadecimal digits for the bits of each weight."""
    return weights.astype(">f4").tobytes().hex("\n", -44).split("\n")


def _one_line(text: str) -> str:
    """Text that cannot get out of a line comment. In C++, \\ or ??/ would join the next line."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return f"{line} ." if line.endswith(("\\", "??/")) else line


def _java_comment(text: str) -> str:
    """javac reads \\u even in comments, and rejects letters that the locale's encoding lacks."""
    return re.sub(
        "[^ -~]",
        lambda letter: "\\u" + letter[0].encode("utf-16-be").hex(" ", 2).replace(" ", "\\u"),
        text.replace("\\", "\\\\"),
    )


def _zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name)  # Dated 1980, whenever it is made.
            member.create_system, member.external_attr = 3, 0o100644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


_FILTERS = {
    "lines": lambda text: textwrap.wrap(text, 92),
    "decimal_lines": _decimal_lines,
    "hex_lines": _hex_lines,
    "capitalised_calls": lambda code: re.sub(r"\w+\(", lambda call: call[0].title(), code),
    "java_comment": _java_comment,
}
