defaults:
  - override /train@_global_.train: best_val
module: gcn_runner.nn.baselines:SAGE
args:
  hidden: 64
  layers: 2
  dropout: 0.5
