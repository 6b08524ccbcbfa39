filter: spectral
response: free  # or spline
knots: 8        # of the spline
self_loops: 0.0
response_lr: 0.001
