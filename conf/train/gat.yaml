# As in github.com/PetarV-/GAT.
defaults: [best_loss, _self_]
name: gat
epochs: 5000
lr: ${known:0.005,{pubmed:0.01}}
weight_decay: ${known:5e-4,{pubmed:1e-3}}
stop: either
monitor: both
