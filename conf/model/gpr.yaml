# As in src/Reproduce_GPRGNN.sh and src/train_model.py of github.com/jianhao2016/GPRGNN.
defaults:
  - override /train@_global_.train: learned
filter: gpr
K: 10
alpha: ${known:0.1,{cora:0.1,citeseer:0.1,pubmed:0.2,actor/balanced:0.9}}
self_loops: 1.0
propagate: last
hidden: 64
bias: true
filter_dropout: 0.5
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-2, log: true}
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.filter_dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.alpha: [0.05, 0.1, 0.2, 0.5, 0.9]
  model.response_lr: {low: 1e-3, high: 5e-2, log: true}
