# @package _global_
# Of these combinations, it runs those that the paper has a figure for.
defaults:
  - override /dataset: mnist
experiment: defferrard
save_weights: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: gc10,chebnet
      dataset.random_graph: false,true
      model.filter: chebyshev,spline,nonparam
