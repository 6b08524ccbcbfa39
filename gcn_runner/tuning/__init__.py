"""A job that searches its own settings. Nothing here ever sees a test label."""
