module: net.py:Net
args:
  hidden: 32
  dropout: 0.5
space:
  model.args.hidden: [16, 32, 64]
  train.lr: {low: 1e-3, high: 5e-2, log: true}
