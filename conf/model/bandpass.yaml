filter: bandpass
degree: auto
centre: 0.5
width: 0.25
self_loops: 0.0
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-2, log: true}
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.hidden: [16, 32, 64]
  model.centre: {low: 0.0, high: 2.0, step: 0.1}
  model.width: {low: 0.1, high: 1.0, log: true}
