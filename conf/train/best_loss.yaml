# Tests the weights that had the lowest validation loss, with L2 on every layer.
defaults: [best_val, _self_]
name: best_loss
monitor: loss
decay: all
