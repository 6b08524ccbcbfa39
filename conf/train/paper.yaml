# The protocol of Kipf and Welling's code.
name: paper
epochs: 200
lr: 0.01
lr_decay: 1.0  # multiplies the rate after each epoch
optimizer: adam  # or sgd
momentum: 0.9    # of sgd
batch_size: null  # all training items in every step
batches: 1  # in an epoch, where there is no batch_size
stretches: null  # of adjacent items, that make up a batch
max_steps: null  # after which no further epoch begins
negatives: 1  # for problem=links, as is the next
self_pairs: false
weight_decay: 5e-4
decay: first  # the first layer's matrices, or all parameters
stop: window  # or patience, either, none
window: 10
patience: 100
min_epochs: 0
monitor: ${by:${dataset.name},acc,{minesweeper:auc,tolokers:auc}}  # or loss, both, f1: what "best" goes by
keep: auto    # the best weights where there is patience, and else the last
val_penalty: true
class_weight: none  # or balanced
consistency: 0.0  # see train=consistency
views: 2
temperature: 0.5
node_dropout: 0.5
loss: null  # file.py:function, a term of your own to add
loss_weight: 1.0
