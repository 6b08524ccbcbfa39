"""What runs leave behind: metrics, checkpoints, statistics, tables and plots."""
