# One convolution with 10 filters and a linear map, for signals on a graph. See chebnet.yaml.
network: chebnet
filter: chebyshev  # spline, nonparam, or any other
K: ${by:${model.filter},${known:5,{mnist:24}},{nonparam:null,spectral:null,gcn:null,first_order:null,single_param:null,neighbors_only:null,mlp:null}}
widths: [10]
pooling: [1]
layers: 1
dropout: 0.0
bias: true
hidden_decay: 0.0  # the convolution has no L2
init: ${known:torch,{mnist:defferrard}}
space:
  train.lr: {low: 1e-4, high: 1e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-1, log: true}
  K: [2, 5, 10, 24]
