"""A run's folder: its settings, log, snapshots and checkpoint."""
