"""The whole path, as `make demo` runs it: train, match, export, and play through the files."""

import json
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

from sevens.support.shell import command_line

SEVENS = [sys.executable, "-m", "sevens"]


def step(title: str, *arguments: object) -> None:
    """Say what comes next and which command does it, then run that command."""
    words = [str(argument) for argument in arguments]
    print(f"\n== {title}\n$ {command_line('sevens', *words)}", flush=True)
    if status := subprocess.run([*SEVENS, *words], check=False).returncode:
        sys.exit(status)


def bot_without_a_compiler(run: Path, folder: Path) -> Path:
    """A bot folder in which `sevens move` answers input.txt."""
    command = [*SEVENS, "move", str(run.resolve()), "."]
    folder.mkdir()
    (folder / "bot.toml").write_text(f"run = {json.dumps(command, ensure_ascii=False)}\n", "utf-8")
    return folder


def main(seconds: float | None = None) -> None:
    """Each demo gets a folder of its own, so an earlier one is never overwritten.

    It trains for `seconds`, or else for the steps of the recipe `fast`.
    """
    out = next(path for n in count(1) if not (path := Path(f"runs/demo-{n}")).exists())
    run, entry, smarties = out / "run", out / "entry", ["smarty"] * 3

    budget = [] if seconds is None else ["--seconds", seconds]
    step("Train with the quick recipe", "train", "--config", "fast", "--out", run, *budget)
    step("Play the blog's clever strategy", "match", run, *smarties, "--games", 100_000)
    step("Play random players", "match", run, *["random"] * 3, "--games", 100_000)
    step("Export a contest entry", "export", run, "--lang", "cpp", "--out", entry)
    if shutil.which("g++"):
        title = "Compile it, and play through input.txt and move.txt"
        step(title, "match", entry, *smarties, "--games", 200)
    else:
        bot = bot_without_a_compiler(run, out / "bot")
        title = "No g++ here, so `sevens move` answers input.txt, at a second or so a move"
        step(title, "match", bot, *smarties, "--games", 4, "--move-timeout", 120)

    print(f"""
== Done
  {run}/policy.safetensors  your policy
  {run}/curve.png           how it learned
  {entry}/entry.zip         the contest entry

Try next, after `source .venv/bin/activate`:
  sevens play {run}
  sevens league {run} champion blocker smarty
  sevens train --config fast --rules shichinarabe
  sevens train --view history --advantages paired --ent-coef 0.3 --seconds 300
  tensorboard --logdir runs""")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
