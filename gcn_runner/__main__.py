"""`python -m gcn_runner` is `gcn-run`."""

from gcn_runner.cli import main

if __name__ == "__main__":
    main()
