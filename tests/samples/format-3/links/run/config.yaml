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
  name: ncn
  filter: sgc
  K: 2
  hidden: 16
  layers: 1
  dropout: 0.7
  dropout_at: all
  filter_dropout: 0.0
  bias: false
  residual: false
  propagate: last
  method: auto
  rank: null
  response_lr: null
  response_decay: 0.0
  self_loops: 1.0
  init: torch
  latent: 4
  decoder: neighbours
  decoder_hidden: 4
  decoder_dropout: 0.3
  space:
    train.lr:
      low: 0.002
      high: 0.03
      log: true
    model.dropout:
      low: 0.1
      high: 0.9
      step: 0.1
    model.decoder_dropout:
      low: 0.0
      high: 0.6
      step: 0.1
    K:
    - 1
    - 2
    - 4
K: 2
train:
  name: ncn
  epochs: 2
  lr: 0.01
  weight_decay: 0.0
  decay: first
  stop: patience
  window: 10
  patience: 30
  monitor: auc
  keep: best
  min_epochs: 0
  val_penalty: true
  class_weight: none
  consistency: 0.0
  views: 2
  temperature: 0.5
  node_dropout: 0.5
  batch_size: null
  batches: 5
  negatives: 1
  self_pairs: false
  optimizer: adam
  momentum: 0.9
  lr_decay: 0.97
  loss: null
  loss_weight: 1.0
problem:
  name: links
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
