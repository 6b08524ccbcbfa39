"""What is stored: metrics, histories, checkpoints and their formats. Nothing here needs torch."""
