"""The one network that all models share."""
