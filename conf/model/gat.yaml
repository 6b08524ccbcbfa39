# As in execute_cora.py of github.com/PetarV-/GAT, with PyG's layer, whose heads share one dropout of the input.
defaults:
  - override /train@_global_.train: gat
module: gcn_runner.nn.baselines:GAT
args:
  hidden: 8
  heads: 8
  output_heads: ${known:1,{cora:1,citeseer:1,pubmed:8}}
  dropout: 0.6
