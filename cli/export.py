"""`sevens export`."""

from pathlib import Path
from typing import Literal

from ..support.shell import command_line
from ..support.writing import unused_path


def command(
    agent: str,
    /,
    *,
    lang: Literal["cpp", "java", "csharp", "python", "module", "onnx"] = "cpp",
    out: Path | None = None,
    author: str = "",
    website: str = "",
    force: bool = False,
) -> None:
    """Write a policy as a contest entry, as a Python module that needs only NumPy, or as ONNX.

    Parameters
    ----------
    agent
        A policy: champion, a run folder or a policy file.
    lang
        cpp, java, csharp or python for a contest entry, which sees only hand and table under the
        contest's rules. module takes any rules and view, and onnx an untraceable network too.
    out
        The folder to write. By default, a new one under runs/.
    author
        Your name, for the header comment.
    website
        Your website, for the header comment.
    force
        Replace files that were edited, or that no export wrote.
    """
    from ..export import export

    out = out or unused_path(Path("runs") / (f"entry-{lang}" if lang != "module" else lang))
    files = export(agent, lang, out, author=author, website=website, force=force)
    print(f"Wrote {', '.join(file.name for file in files)} in {out}")
    if lang == "module":
        print("Try it:", command_line("sevens", "check-bot", files[0], "--against", agent))
    elif lang != "onnx":
        credits = {"--author": author, "--website": website}
        if missing := " and ".join(flag for flag, text in credits.items() if not text.strip()):
            print(f"The contest wants your name and website in it: add {missing}.")
        print("Try it:", command_line("sevens", "check-bot", out, "--against", agent))
