"""One module for each `task=`, whose `prepare(settings)` returns a Job, and the sweep that runs many."""
