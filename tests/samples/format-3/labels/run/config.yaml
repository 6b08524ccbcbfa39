task: train
dataset:
  label: amenities
  split: auto
  weight: auto
  features:
  - population
  - altitude_m
  - growth_pct
  categorical: []
  unlabelled: []
  scaling: auto
  name: csv
  nodes: /data/tourism.csv
  edges: /data/edges.csv
  feature_file: null
  missing: error
  id: auto
  source: auto
  target: auto
  encoding: utf-8
  separator: auto
  decimal: auto
  header: null
model:
  name: gcn
  filter: gcn
  K: null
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
  self_loops: 1.0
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
K: null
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
  batch_size: null
  batches: 1
  negatives: 1
  self_pairs: false
  optimizer: adam
  momentum: 0.9
  lr_decay: 1.0
  loss: null
  loss_weight: 1.0
problem:
  name: multilabel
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
