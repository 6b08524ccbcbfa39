filter: ppr
degree: auto
alpha: 0.1
self_loops: 1.0
propagate: last  # it reaches far, so one pass is enough
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-2, log: true}
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.hidden: [16, 32, 64]
  model.alpha: [0.05, 0.1, 0.2, 0.5, 0.9]
