# @package _global_
# The graph auto-encoders of Kipf and Welling (2016): one seed on each of ten splits.
defaults:
  - override /problem: links
experiment: links
save_weights: false
split:
  count: 10
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: cora,citeseer,pubmed
      model: gae,vgae
