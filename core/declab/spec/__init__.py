"""What a run is, as plain data: settings, recipes, snapshots, checkpoints and history. No torch."""
