# Each batch of edges is hidden from the graph while it is trained on.
defaults: [links, _self_]
name: ncn
epochs: 100
patience: 30
batches: 5
lr_decay: 0.97
