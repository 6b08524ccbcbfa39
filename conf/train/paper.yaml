# The protocol of Kipf and Welling's code.
name: paper
epochs: 200
lr: 0.01
weight_decay: 5e-4
decay: first  # the first layer's matrices, or all parameters
stop: window  # or patience, or none
window: 10
patience: 100
monitor: acc  # or loss: what "best" goes by
keep: auto    # the best weights under stop=patience, and else the last
