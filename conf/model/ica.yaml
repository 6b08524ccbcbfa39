# Iterative classification: linear models on a node's features and its neighbours' labels. See docs/predictors.md.
defaults:
  - override /train@_global_.train: direct
predictor: ica
aggregate: mean  # with sum, a wrong guess can feed on itself
penalty: 0.3
neighbour_penalty: 1.0
sweeps: ${by:${problem.name},10,{regression:0}}  # numbers have no bound, so sweeps can blow them up
space:
  model.aggregate: [sum, mean]
  model.penalty: {low: 0.001, high: 10.0, log: true}
  model.neighbour_penalty: {low: 0.1, high: 100.0, log: true}
