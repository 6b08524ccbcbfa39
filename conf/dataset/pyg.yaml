# A data set of PyTorch Geometric. See docs/graph-files.md.
name: pyg
cls: null     # required: a class in torch_geometric.datasets
args: {}      # its arguments, as in +dataset.args.name=Photo
scaling: auto # rows, standard, none
