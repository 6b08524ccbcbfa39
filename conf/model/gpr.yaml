# As in src/Reproduce_GPRGNN.sh and src/train_model.py of github.com/jianhao2016/GPRGNN.
defaults:
  - override /train@_global_.train: best_loss
filter: gpr
K: 10
alpha: ${by:${dataset.name},0.1,{pubmed:0.2}}
self_loops: 1.0
propagate: last
hidden: 64
bias: true
filter_dropout: 0.5
