# @package _global_
# One seed on each of ten splits.
defaults:
  - override /split: balanced
experiment: balanced
save_weights: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: cora,citeseer,pubmed,actor
      model: mlp,gcn,appnp,gpr,bernnet,chebnet2,jacobi
