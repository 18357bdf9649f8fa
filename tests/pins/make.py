"""Make expected/ with the released code: python tests/pins/make.py [PROBE ...]

Run it after adding a probe. The code in the working tree has no say in the result.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "621a02f"
PINS = Path(__file__).resolve().parent


def run_under_the_release():
    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch, "release.zip")
        command = ["git", "archive", "--prefix=sevens/", f"--output={archive}", RELEASE]
        subprocess.run(command, cwd=PINS.parents[1], check=True)
        shutil.unpack_archive(archive, scratch)
        paths = {"SEVENS_RELEASE": scratch, "PYTHONPATH": scratch}
        command = [sys.executable, PINS / "make.py", *sys.argv[1:]]
        subprocess.run(command, cwd=scratch, env=os.environ | paths, check=True)


def as_text(found):
    """JSON with a line for each key, and for each item of a list that a key holds."""

    def written(value):
        if isinstance(value, list) and isinstance(value[0], str):
            return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"
        return json.dumps(value)

    return "{\n" + ",\n".join(f" {json.dumps(k)}: {written(v)}" for k, v in found.items()) + "\n}"


def write(names):
    sys.path[0] = str(PINS.parent)
    from pins import probes

    import sevens

    assert Path(sevens.__file__).is_relative_to(os.environ["SEVENS_RELEASE"])
    (PINS / "expected").mkdir(exist_ok=True)
    for name in names or probes.PROBES:
        with tempfile.TemporaryDirectory() as folder:
            found = probes.observe(name, Path(folder))
        (PINS / f"expected/{name}.json").write_text(as_text(found) + "\n")
        print("Wrote", name)


if __name__ == "__main__":
    if "SEVENS_RELEASE" in os.environ:
        write(sys.argv[1:])
    else:
        run_under_the_release()
