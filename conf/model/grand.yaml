# As in run100_*.sh of github.com/THUDM/GRAND. They filter the features themselves, which is network: grand.
# With network: stack the first matrix comes before the filter, which is far cheaper.
defaults:
  - override /train@_global_.train: grand
network: ${known:stack,{pubmed:grand}}
propagate: first
filter: grand
K: ${known:4,{cora:8,citeseer:2,pubmed:5}}
gain: 0.5
self_loops: 1.0
hidden: 32
input_dropout: ${known:0.5,{citeseer:0.0,pubmed:0.6}}
dropout: ${known:0.5,{citeseer:0.2,pubmed:0.8}}
norm: ${known:none,{pubmed:batch}}
bias: true
init: grand
space:
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.input_dropout: {low: 0.0, high: 0.8, step: 0.1}
  K: [2, 4, 8]
  train.consistency: [0.5, 0.7, 1.0, 1.5]
  train.temperature: [0.2, 0.3, 0.5]
