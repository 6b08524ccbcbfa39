filter: gcn
self_loops: 1.0  # the λ in A + λI
