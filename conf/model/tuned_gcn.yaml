# As in medium_graph/run_gnn.sh of github.com/LUOyk1999/tunedGNN.
defaults:
  - override /train@_global_.train: tuned_gcn
network: tuned_gcn
filter: gcn
self_loops: 1.0
layers: ${known:4,{minesweeper:12,chameleon_filtered:5,squirrel_filtered:4}}
hidden: ${known:64,{chameleon_filtered:512,squirrel_filtered:256}}
norm: ${known:batch,{chameleon_filtered:none}}
skip: ${known:linear,{chameleon_filtered:none}}
dropout: ${known:0.3,{minesweeper:0.2,chameleon_filtered:0.2,squirrel_filtered:0.7}}
input_dropout: 0.0
bias: true
init: pyg
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-2, log: true}
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.hidden: [64, 128, 256]
  model.layers: [2, 3, 4, 6, 10]
  model.norm: [none, batch, layer]
  model.skip: [none, linear]
