filter: cheb
K: 2
lambda_max: null  # computed from the graph
self_loops: 0.0
