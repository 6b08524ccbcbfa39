"""One module for each source of graphs. Each returns a `Graph`."""
