# GCNII, as in semi.sh and train.py of github.com/chennnM/GCNII.
defaults:
  - override /train@_global_.train: gcn2
network: gcn2
filter: gcn
self_loops: 1.0
layers: ${known:16,{cora:64,citeseer:32,pubmed:16}}
hidden: ${known:64,{citeseer:256,pubmed:256}}
dropout: ${known:0.5,{cora:0.6,citeseer:0.7}}
skip_weight: 0.1
identity_lambda: ${known:0.5,{citeseer:0.6,pubmed:0.4}}
hidden_decay: ${known:5e-4,{cora:0.01,citeseer:0.01}}
bias: true
init: torch
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-2, log: true}
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.layers: [4, 8, 16, 32]
  model.skip_weight: [0.1, 0.2, 0.5]
  model.identity_lambda: [0.5, 1.0, 1.5]
