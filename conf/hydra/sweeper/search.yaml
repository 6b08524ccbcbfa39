# Optuna's TPE search for the best mean validation score. Needs the optuna extra.
defaults: [optuna, _self_]
direction: maximize  # gcn-run turns this round for a measure where lower is better
n_trials: 20
n_jobs: 1
sampler:
  seed: 0  # so that resume= walks through the finished trials again, at no cost
