task: train
dataset:
  label: auto
  split: auto
  weight: auto
  features: null
  categorical: []
  unlabelled: []
  scaling: auto
  name: csv
  nodes: /data/nodes.csv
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
  name: jacobi
  filter: jacobi
  K: 2
  hidden: 4
  layers: 2
  dropout: 0.3
  dropout_at: all
  filter_dropout: 0.3
  bias: true
  residual: false
  propagate: last
  method: auto
  rank: null
  response_lr: 0.01
  response_decay: 5.0e-05
  a: 1.0
  b: 0.25
  bound: 1.0
  init: torch
  eta_lr: 0.01
  eta_decay: 0.0001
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
    model.filter_dropout:
      low: 0.0
      high: 0.8
      step: 0.1
    model.response_lr:
      low: 0.001
      high: 0.05
      log: true
    model.a:
      low: -0.75
      high: 2.0
      step: 0.25
    model.b:
      low: -0.5
      high: 2.0
      step: 0.25
    model.bound:
    - 0.5
    - 1.0
    - 1.5
  norm: batch
  skip: linear
K: 2
train:
  name: jacobi
  epochs: 4
  lr: 0.05
  weight_decay: 0.0001
  decay: all
  stop: patience
  window: 10
  patience: 200
  monitor: acc
  keep: best
  min_epochs: 0
  val_penalty: false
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
  name: auto
  index: 0
  threads: null
  kernels: true
tune:
  name: quick
  trials: 2
  minutes: null
  seed: 0
  space: {}
seed: 0
runs: 1
save_weights: true
embeddings: false
source: null
resume: null
rerun: null
data_dir: /data
cache_dir: /cache
experiment: null
