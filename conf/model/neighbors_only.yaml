filter: neighbors_only
