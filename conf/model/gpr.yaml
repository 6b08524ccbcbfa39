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
