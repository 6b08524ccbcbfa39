"""One job into one folder; sweeps and resuming."""
