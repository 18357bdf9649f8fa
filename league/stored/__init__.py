"""A league, which keeps its games in a folder: schedule, ledger, ratings and report."""
