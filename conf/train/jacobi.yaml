# As in github.com/GraphPKU/JacobiConv.
defaults: [best_val, _self_]
name: jacobi
lr: 0.05
weight_decay: ${known:1e-4,{cora:1e-3,citeseer:5e-5,pubmed:5e-4,actor:1e-3}}
decay: all
patience: 200
val_penalty: false
