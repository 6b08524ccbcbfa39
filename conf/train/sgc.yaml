# As in github.com/Tiiiger/SGC, which tunes the weight decay. docs/reproduction.md has the sweep behind ours.
defaults: [paper, _self_]
name: sgc
epochs: ${by:${dataset.name},100,{citeseer:150}}
lr: 0.2
weight_decay: ${by:${dataset.name},5e-5,{cora:1e-5}}
decay: all
stop: none
