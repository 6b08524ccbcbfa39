# As in execute_cora.py of github.com/PetarV-/GAT, with PyG's layer, whose heads share one dropout of the input.
defaults:
  - override /train@_global_.train: gat
module: gcn_runner.nn.baselines:GAT
args:
  hidden: 8
  heads: 8
  output_heads: ${known:1,{cora:1,citeseer:1,pubmed:8}}
  dropout: 0.6
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-2, log: true}
  model.args.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.args.heads: [4, 8]
