# Whether two nodes are joined. See docs/links.md.
defaults:
  - override /train@_global_.train: links
name: links
