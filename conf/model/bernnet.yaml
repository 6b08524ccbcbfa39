# As in NodeClassification/bernnet.sh and training.py of github.com/ivam-he/BernNet.
defaults:
  - override /train@_global_.train: learned
filter: bernnet
K: 10
propagate: last
hidden: 64
bias: true
filter_dropout: ${known:0.0,{cora:0.5,citeseer:0.5,pubmed:0.5,cora/balanced:0.0,pubmed/balanced:0.0,actor/balanced:0.9}}
response_lr: 0.01
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-2, log: true}
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.filter_dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.response_lr: {low: 1e-3, high: 5e-2, log: true}
