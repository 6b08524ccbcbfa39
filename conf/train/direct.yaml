# For the models that have no epochs, and so need no validation nodes to stop.
defaults: [paper, _self_]
name: direct
epochs: 1
stop: none
