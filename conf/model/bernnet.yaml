# As in NodeClassification/bernnet.sh and training.py of github.com/ivam-he/BernNet.
defaults:
  - override /train@_global_.train: best_loss
filter: bernnet
K: 10
propagate: last
hidden: 64
bias: true
filter_dropout: ${by:${dataset.name},0.0,{citeseer:0.5}}
response_lr: 0.01
