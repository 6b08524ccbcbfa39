# As in main/semi-fix.sh and main/training.py of github.com/ivam-he/ChebNetII.
defaults:
  - override /train@_global_.train: learned
filter: chebnet2
K: 10
propagate: last
hidden: 64
bias: true
filter_dropout: ${known:0.5,{cora:0.8,citeseer:0.5,pubmed:0.5,cora/balanced:0.0,pubmed/balanced:0.0,actor/balanced:0.9}}
response_lr: ${known:0.001,{pubmed:0.005,cora/balanced:0.01,citeseer/balanced:0.01,pubmed/balanced:0.01,actor/balanced:0.01}}
response_decay: ${known:0.05,{cora/balanced:5e-4,citeseer/balanced:0.0,pubmed/balanced:0.0,actor/balanced:0.0}}
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-2, log: true}
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.filter_dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.response_lr: {low: 1e-3, high: 5e-2, log: true}
  model.response_decay: [0.0, 5e-4, 5e-2]
