# docs/configuration.md explains every key.
defaults:
  - _self_
  - train: paper  # these two come first, so that a data set or a model can bring its own
  - tune: none
  - dataset: cora
  - problem: classification
  - model: gcn
  - split: auto
  - device: auto
  - experiment: null
  - override hydra/help: commands
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

task: train
K: ${oc.select:model.K,null}
seed: 0
runs: 1
save_weights: true
calibrate: ${tune.ensemble}
embeddings: false
explain: null
top: 10
pairs: null
source: null
resume: null
rerun: null
against: null
experiment: null
data_dir: ${oc.env:GCN_RUNNER_DATA,${user_cache:data}}
cache_dir: ${oc.env:GCN_RUNNER_CACHE,${user_cache:derived}}

# What all models share. A file in model/ names a filter, and changes what it needs to.
model:
  name: null  # the file's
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

hydra:
  output_subdir: null
  job:
    name: gcn-run
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
    subdir: .jobs  # results go in folders that are named by their content, not by a job's number
