# For model=trees, where an epoch is a round of trees. It keeps the rounds that gave the lowest validation loss.
defaults: [best_val, _self_]
name: boosting
lr: 0.05
patience: 30
monitor: loss
