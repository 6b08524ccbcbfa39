# Iterative classification: linear models on a node's features and its neighbours' labels. See docs/predictors.md.
defaults:
  - override /train@_global_.train: direct
predictor: ica
# As Kipf and Welling did, these were chosen on the validation nodes of each citation graph. Cora's are the general ones.
aggregate: ${known:mean,{citeseer:sum}}
penalty: ${known:0.3,{citeseer:0.1,pubmed:0.03}}
neighbour_penalty: ${known:1.0,{citeseer:10.0}}
sweeps: ${by:${problem.name},10,{regression:0}}  # numbers have no bound, so sweeps can blow them up
space:
  model.aggregate: [sum, mean]
  model.penalty: {low: 0.001, high: 10.0, log: true}
  model.neighbour_penalty: {low: 0.1, high: 100.0, log: true}
