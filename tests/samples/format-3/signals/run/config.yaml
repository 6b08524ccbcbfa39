task: train
dataset:
  scaling: standard
  neighbours: 8
  random_graph: false
  name: signals
  signals: /data/days.csv
  edges: /data/pipes.csv
  missing: error
  id: auto
  label: auto
  split: auto
  source: auto
  target: auto
  weight: auto
  features: null
  unlabelled: []
  encoding: utf-8
  separator: auto
  decimal: auto
  header: null
model:
  name: chebnet
  filter: chebyshev
  K: 2
  hidden: 4
  layers: 2
  dropout: 0.5
  dropout_at: all
  filter_dropout: 0.0
  bias: true
  residual: false
  propagate: each
  method: auto
  rank: null
  response_lr: null
  response_decay: 0.0
  network: chebnet
  widths:
  - 2
  - 2
  pooling:
  - 4
  - 4
  hidden_decay: 0.0
  init: torch
  space:
    train.lr:
      low: 0.0001
      high: 0.01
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
    - 32
    - 128
    - 512
    K:
    - 2
    - 5
    - 10
    - 24
K: 2
train:
  name: signals
  epochs: 2
  lr: 0.001
  weight_decay: 0.0005
  decay: all
  stop: patience
  window: 10
  patience: 30
  monitor: acc
  keep: best
  min_epochs: 0
  val_penalty: false
  class_weight: none
  consistency: 0.0
  views: 2
  temperature: 0.5
  node_dropout: 0.5
  batch_size: 32
  batches: 1
  negatives: 1
  self_pairs: false
  optimizer: adam
  momentum: 0.9
  lr_decay: 1.0
  loss: null
  loss_weight: 1.0
problem:
  name: classification
  scale: standard
split:
  seed: 0
  count: null
  name: auto
  train: null
  val: null
device:
  name: auto
  index: 0
  threads: null
  kernels: true
tune:
  name: none
  trials: null
  minutes: null
  seed: 0
  ensemble: false
  each_split: false
  space: {}
seed: 0
runs: 1
save_weights: true
calibrate: false
embeddings: false
explain: null
top: 10
pairs: null
source: null
resume: null
rerun: null
against: null
data_dir: /data
cache_dir: /cache
experiment: null
