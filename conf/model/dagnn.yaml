# As in DeeperGNN/run.sh and dagnn.py of github.com/divelab/DeeperGNN.
defaults:
  - override /train@_global_.train: dagnn
network: dagnn
filter: gcn  # of one hop, which the network applies K times
self_loops: 1.0
K: ${known:10,{pubmed:20}}
hidden: 64
dropout: ${known:0.5,{cora:0.8,citeseer:0.5,pubmed:0.8}}
bias: true
init: torch
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.weight_decay: {low: 1e-5, high: 2e-2, log: true}
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  K: [5, 10, 20]
