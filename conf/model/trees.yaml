# Gradient-boosted trees on a node's features, its degree and its neighbours. See docs/predictors.md.
defaults:
  - override /train@_global_.train: boosting
predictor: trees
hops: ${by:${dataset.name},2,{mnist:0,signals:0}}  # 0 takes the graph away
components: 64
leaves: 31
leaf_size: 5
leaf_decay: 1.0
column_share: 0.3
row_share: 0.8
random_cuts: false
space:
  train.lr: {low: 0.03, high: 0.2, log: true}
  model.leaves: [4, 15, 31, 63]
  model.leaf_size: [2, 5, 20, 50]
  model.leaf_decay: {low: 0.1, high: 30.0, log: true}
  model.column_share: [0.1, 0.3, 0.6]
  model.random_cuts: [false, true]
