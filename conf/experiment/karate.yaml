# @package _global_
defaults:
  - override /dataset: karate
experiment: karate
task: karate
train:
  epochs: 300
hydra:
  mode: MULTIRUN
