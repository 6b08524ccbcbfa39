# As in NodeClassification/bernnet.sh and training.py of github.com/ivam-he/BernNet.
defaults:
  - override /train@_global_.train: learned
filter: bernnet
K: 10
propagate: last
hidden: 64
bias: true
filter_dropout: ${known:0.5,{cora:0.5,citeseer:0.5,pubmed:0.5,cora/balanced:0.0,pubmed/balanced:0.0,actor/balanced:0.9}}
response_lr: 0.01
