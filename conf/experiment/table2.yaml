# @package _global_
experiment: table2
runs: ${by:${split.name},100,{random:10}}
save_weights: false
split:
  count: ${by:${split.name},null,{random:10,kfold:5}}
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: cora,citeseer,pubmed
      split: public,random
