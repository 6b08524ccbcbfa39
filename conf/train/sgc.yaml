# As in github.com/Tiiiger/SGC, which tunes the weight decay. docs/reproduction.md has the sweep behind ours.
defaults: [paper, _self_]
name: sgc
epochs: ${by:${dataset.name},100,{citeseer:150}}
lr: 0.2
weight_decay: 5e-6
decay: all
stop: none
