# @package _global_
defaults:
  - override /dataset: uniform
experiment: scaling
task: timing
model:
  hidden: 32
  dropout: 0.0
train:
  epochs: 100
  weight_decay: 0.0
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset.edges: 1000,10000,100000,1000000,10000000
