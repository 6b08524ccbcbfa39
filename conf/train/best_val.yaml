# Tests the weights that had the best validation accuracy.
defaults: [paper, _self_]
name: best_val
epochs: 1000
stop: patience
keep: best
