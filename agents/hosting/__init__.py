"""Playing other people's bots: Python code, and programs that talk through files."""
