"""Which jobs a command stands for, and handing them to a launcher. `rerun=` takes its jobs from a stored folder."""
