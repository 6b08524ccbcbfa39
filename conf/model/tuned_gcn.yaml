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
