# @package _global_
experiment: records
runs: 10
save_weights: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: cora,citeseer,pubmed
      model: gcn,appnp,gat,dagnn,gcn2,grand
