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
  name: trees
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
  predictor: trees
  hops: 2
  components: 64
  leaves: 3
  leaf_size: 5
  leaf_decay: 1.0
  column_share: 0.3
  row_share: 0.8
  random_cuts: false
  space:
    train.lr:
      low: 0.03
      high: 0.2
      log: true
    model.leaves:
    - 4
    - 15
    - 31
    - 63
    model.leaf_size:
    - 2
    - 5
    - 20
    - 50
    model.leaf_decay:
      low: 0.1
      high: 30.0
      log: true
    model.column_share:
    - 0.1
    - 0.3
    - 0.6
    model.random_cuts:
    - false
    - true
  smooth: true
K: null
train:
  name: boosting
  epochs: 3
  lr: 0.05
  weight_decay: 0.0005
  decay: first
  stop: patience
  window: 10
  patience: 30
  monitor: loss
  keep: best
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
