# For problem=links: no L2, which would shrink the inner products, and the best validation epoch.
defaults: [best_val, _self_]
name: links
epochs: 300
patience: 50
weight_decay: 0.0
monitor: auc
