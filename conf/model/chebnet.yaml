# GC32-P4-GC64-P4-FC512, for signals on a graph. On MNIST, it is as in github.com/mdeff/cnn_graph.
network: chebnet
filter: chebyshev  # spline, nonparam, or any other
K: ${by:${model.filter},${known:5,{mnist:24}},{nonparam:null,spectral:null,gcn:null,first_order:null,single_param:null,neighbors_only:null,mlp:null}}
widths: [32, 64]  # the filters of each convolution
pooling: [4, 4]   # the nodes that become one after each
layers: 2         # dense ones, with the last
hidden: 512
dropout: 0.5
bias: true
hidden_decay: 0.0  # the convolutions have no L2
init: ${known:torch,{mnist:defferrard}}
space:
  train.lr: {low: 1e-4, high: 1e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-2, log: true}
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.hidden: [32, 128, 512]
  K: [2, 5, 10, 24]
