# As in main/semi-fix.sh and main/training.py of github.com/ivam-he/ChebNetII.
defaults:
  - override /train@_global_.train: learned
filter: chebnet2
K: 10
propagate: last
hidden: 64
bias: true
filter_dropout: ${known:0.5,{cora:0.8,citeseer:0.5,pubmed:0.5,cora/balanced:0.0,pubmed/balanced:0.0,actor/balanced:0.9}}
response_lr: ${known:0.001,{pubmed:0.005,cora/balanced:0.01,citeseer/balanced:0.01,pubmed/balanced:0.01,actor/balanced:0.01}}
response_decay: ${known:0.05,{cora/balanced:5e-4,citeseer/balanced:0.0,pubmed/balanced:0.0,actor/balanced:0.0}}
