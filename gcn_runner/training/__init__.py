"""The training loop and its rules. It returns results and writes nothing."""
