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
  name: gat
  filter: null
  K: null
  hidden: 16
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
  module: gcn_runner.nn.baselines:GAT
  args:
    hidden: 2
    heads: 2
    output_heads: 1
    dropout: 0.6
  space:
    train.lr:
      low: 0.001
      high: 0.05
      log: true
    train.weight_decay:
      low: 1.0e-06
      high: 0.01
      log: true
    model.args.dropout:
      low: 0.0
      high: 0.8
      step: 0.1
    model.args.heads:
    - 4
    - 8
K: null
train:
  name: gat
  epochs: 4
  lr: 0.005
  weight_decay: 0.0005
  decay: all
  stop: either
  window: 10
  patience: 100
  monitor: both
  keep: best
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
  name: auto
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
runs: 1
save_weights: true
embeddings: false
source: null
resume: null
rerun: null
data_dir: /data
cache_dir: /cache
experiment: null
