# As in simple_example_pytorch.ipynb of github.com/gasteigerjo/ppnp, without its dropout on edges.
defaults:
  - override /train@_global_.train: appnp
filter: appnp
K: 10
alpha: 0.1
self_loops: 1.0
propagate: last
hidden: 64
filter_dropout: ${by:${dataset.name},0.5,{pubmed:0.0}}  # chosen on validation accuracy: docs/reproduction.md
