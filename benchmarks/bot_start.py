"""What a move of the exported champion costs, as a ratio to starting an empty program.

    python benchmarks/bot_start.py [POLICY]

Each bot and its language's empty program are built by the entry's own command and run in turn.
"""

import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sevens.export import export
from sevens.export.contest.cases import POSITIONS
from sevens.export.source.files import SOURCE_LANGUAGES, Language

# For each language: an empty program, and how often to run it.
EMPTY = {
    "cpp": ("int main() { return 0; }", 1000),
    "java": ("public class Bot { public static void main(String[] arguments) {} }", 52),
    "csharp": ("static class Bot { static void Main() {} }", 52),
    "python": ("", 52),
}


def timed(command: list[str], folder: Path) -> tuple[float, float]:
    """One run's milliseconds on the clock and on the CPU."""
    cpu, clock = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    subprocess.run(command, cwd=folder, check=True)
    clock = time.perf_counter() - clock
    return 1000 * clock, 1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu)


def compare(policy: str, lang: str, language: Language, scratch: Path) -> str:
    source, runs = EMPTY[lang]
    bot, empty = scratch / "bot", scratch / "empty"
    export(policy, lang, bot)
    empty.mkdir()
    (empty / language.source).write_text(source)
    for folder in (bot, empty) if language.build else ():
        subprocess.run(shlex.split(language.build), cwd=folder, check=True)

    command = [sys.executable if word == "python" else word for word in shlex.split(language.run)]
    samples = []
    for run in range(runs):
        (bot / "input.txt").write_bytes(POSITIONS[run % len(POSITIONS)].text)
        samples.append(timed(command, bot) + timed(command, empty))
    clock, cpu, empty_clock, empty_cpu = map(statistics.median, zip(*samples, strict=True))
    return f"{clock:10.2f}{empty_clock:10.2f}{clock / empty_clock:8.2f}{cpu / empty_cpu:11.2f}"


def main() -> None:
    policy = sys.argv[1] if len(sys.argv) > 1 else "champion"
    print(f"{'':10}{'move, ms':>10}{'empty, ms':>10}{'ratio':>8}{'CPU ratio':>11}")
    for lang, language in SOURCE_LANGUAGES.items():
        if language.build and not shutil.which(compiler := language.build.split()[0]):
            print(f"{language.title:10}needs {compiler}")
            continue
        with tempfile.TemporaryDirectory() as scratch:
            print(
                f"{language.title:10}{compare(policy, lang, language, Path(scratch))}", flush=True
            )


if __name__ == "__main__":
    main()
