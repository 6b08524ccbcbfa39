filter: spectral
response: free  # or spline
knots: 8        # of the spline
self_loops: 0.0
response_lr: 0.001
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-2, log: true}
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.hidden: [16, 32, 64]
  model.response_lr: {low: 1e-4, high: 5e-2, log: true}
