# @package _global_
experiment: filters
runs: 20
save_weights: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: cora,citeseer,pubmed
      model: mlp,neighbors_only,single_param,first_order,gcn,cheb,sgc,appnp,gpr,bernnet,chebnet2,spectral
