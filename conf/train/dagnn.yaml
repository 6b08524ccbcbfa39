# As in github.com/divelab/DeeperGNN. Their weight decay is for a few labels, and too strong for most graphs.
defaults: [best_loss, _self_]
name: dagnn
weight_decay: ${known:5e-4,{cora:0.005,citeseer:0.02,pubmed:0.005}}
stop: window
window: 100
min_epochs: 500
val_penalty: false
