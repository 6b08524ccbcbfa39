# Chooses among a portfolio of models, on validation nodes. See docs/tuning.md.
defaults:
  - override /train@_global_.train: best_val
  - override /tune@_global_.tune: quick
portfolio: true
filter: mlp
