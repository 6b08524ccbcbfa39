defaults:
  - override /train@_global_.train: best_val
module: gcn_runner.nn.baselines:SAGE
args:
  hidden: 64
  layers: 2
  dropout: 0.5
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-2, log: true}
  model.args.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.args.hidden: [16, 32, 64]
