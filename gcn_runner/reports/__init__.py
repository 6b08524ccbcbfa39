"""What is shown: tables, comparisons and plots. Nothing here needs torch."""
