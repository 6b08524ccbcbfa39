# As in train.py of github.com/tkipf/gae. Their loss goes over all pairs, and ours draws from the non-edges.
defaults: [links, _self_]
name: gae
epochs: 200
stop: none
keep: last
self_pairs: true
negatives: 2
