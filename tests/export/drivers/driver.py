import sys
from pathlib import Path

import bot

for line in sys.stdin:
    Path("input.txt").unlink(missing_ok=True)
    Path("input.txt").write_bytes(bytes.fromhex(line))
    status = bot.main()
    print(status, Path("move.txt").read_text() if Path("move.txt").exists() else "none")
    print("--", file=sys.stderr)
