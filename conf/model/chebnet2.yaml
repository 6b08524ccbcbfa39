# As in main/semi-fix.sh and main/training.py of github.com/ivam-he/ChebNetII.
defaults:
  - override /train@_global_.train: best_loss
filter: chebnet2
K: 10
propagate: last
hidden: 64
bias: true
filter_dropout: ${by:${dataset.name},0.5,{cora:0.8}}
response_lr: ${by:${dataset.name},0.001,{pubmed:0.005}}
response_decay: 0.05
