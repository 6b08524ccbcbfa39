# @package _global_
defaults:
  - override /split: kfold
experiment: depth
save_weights: false
model:
  dropout_at: ends
train:
  epochs: 400
  stop: none
split:
  val: 0
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: cora,citeseer,pubmed
      model.residual: false,true
      model.layers: range(1,11)
