# @package _global_
experiment: table3
runs: 100
save_weights: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: cora,citeseer,pubmed
      model: cheb,first_order,single_param,gcn,neighbors_only,mlp
      K: 3,2
