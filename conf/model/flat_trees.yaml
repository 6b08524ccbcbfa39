# The same trees on a node's own features: a yardstick that shows whether the edges help.
defaults: [trees, _self_]
hops: 0
