"""Whatever maps a data set to outputs and can be stored: the interface, and those that are no networks."""
