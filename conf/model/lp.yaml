# Label propagation, which reads no features. See docs/predictors.md.
defaults:
  - override /train@_global_.train: direct
predictor: lp
K: 50
alpha: 0.1
space:
  K: [1, 2, 5, 10, 50]
  model.alpha: {low: 0.01, high: 0.9, log: true}
