# Handwritten digits, as signals on the grid of their pixels. See docs/signals.md.
defaults:
  - override /train@_global_.train: signals
name: mnist
url: https://ossci-datasets.s3.amazonaws.com/mnist
timeout: 10    # seconds of silence before a download is tried again
scaling: none  # pixels / 255, as published; standard
neighbours: 8
random_graph: false  # as many edges, between random pixels
