filter: heat.py:heat
degree: auto  # it is no polynomial, so one is fitted to it
t: 2.0
space:
  t: {low: 0.5, high: 8.0, log: true}
  train.lr: {low: 1e-3, high: 5e-2, log: true}
