# @package _global_
experiment: table2
# Label propagation has no randomness, and ICA's is only in the order of its sweeps.
runs: ${by:${model.name},${by:${split.name},100,{random:10}},{lp:1,ica:${by:${split.name},100,{random:1}}}}
save_weights: false
split:
  count: ${by:${split.name},null,{random:10,kfold:5}}
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: cora,citeseer,pubmed
      model: gcn,lp,ica
      split: public,random
