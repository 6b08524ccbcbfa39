# @package _global_
defaults:
  - override /dataset: karate
experiment: karate
task: karate
model:
  hidden: 4
  layers: 3
train:
  epochs: 300
hydra:
  mode: MULTIRUN
