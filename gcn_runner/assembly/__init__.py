"""From settings to the objects that they describe: graphs, filters, models."""
