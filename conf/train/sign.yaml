# Batches that are quick to read from disk, and a budget of steps, which a large graph uses up in a few epochs.
defaults: [best_val, _self_]
name: sign
epochs: 300
patience: 50
max_steps: 3000
batch_size: 4096
stretches: 128
lr: 3e-3
weight_decay: 1e-5
decay: all
val_penalty: false
