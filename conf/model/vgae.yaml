# The variational graph auto-encoder of Kipf and Welling (2016), for problem=links.
defaults: [gae, _self_]
variational: true
