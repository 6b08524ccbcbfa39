# For signals on a graph: batches, Adam and the best validation epoch. On MNIST, it is as in github.com/mdeff/cnn_graph.
defaults: [best_val, _self_]
name: signals
epochs: ${known:200,{mnist:20}}
batch_size: ${known:32,{mnist:100}}
optimizer: ${known:adam,{mnist:sgd}}
momentum: 0.9
# The paper's 0.03 for the deep network can kill every unit in the first epoch. Its authors' code has 0.02.
lr: ${known:1e-3,{mnist:0.02}}
lr_decay: ${known:1.0,{mnist:0.95}}
weight_decay: ${known:5e-4,{mnist:${by:${model.name},5e-4,{gc10:0.0}}}}
decay: all
stop: ${known:patience,{mnist:none}}
patience: 30
keep: ${known:best,{mnist:last}}
val_penalty: false
