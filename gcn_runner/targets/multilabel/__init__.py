"""`problem=multilabel`: any number of labels for each node."""
