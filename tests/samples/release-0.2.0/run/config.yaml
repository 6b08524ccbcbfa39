task: train
dataset:
  name: sbm
  nodes: 90
  classes: 3
  degree: 4.0
  homophily: 0.75
  features: 12
  words: 18
  seed: 0
  scaling: rows
model:
  name: cheb
  filter: cheb
  K: 3
  hidden: 4
  layers: 2
  dropout: 0.5
  dropout_at: all
  filter_dropout: 0.0
  bias: false
  residual: false
  propagate: each
  method: auto
  rank: null
  response_lr: null
  response_decay: 0.0
  lambda_max: null
  self_loops: 0.0
  space:
    train.lr:
      low: 0.001
      high: 0.05
      log: true
    train.weight_decay:
      low: 1.0e-06
      high: 0.01
      log: true
    model.dropout:
      low: 0.0
      high: 0.8
      step: 0.1
    model.hidden:
    - 16
    - 32
    - 64
    K:
    - 1
    - 2
    - 3
K: 3
train:
  name: paper
  epochs: 4
  lr: 0.01
  weight_decay: 0.0005
  decay: first
  stop: window
  window: 10
  patience: 100
  monitor: acc
  keep: auto
  min_epochs: 0
  val_penalty: true
  class_weight: none
  consistency: 0.0
  views: 2
  temperature: 0.5
  node_dropout: 0.5
split:
  seed: 0
  count: null
  name: auto
  train: null
  val: null
device:
  name: cpu
  index: 0
  threads: null
  kernels: true
tune:
  name: none
  trials: null
  minutes: null
  seed: 0
  space: {}
seed: 0
runs: 2
save_weights: true
embeddings: false
source: null
resume: null
rerun: null
data_dir: data
cache_dir: cache
experiment: null
