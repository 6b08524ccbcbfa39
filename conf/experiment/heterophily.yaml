# @package _global_
# One seed on each of the ten stored splits.
experiment: heterophily
save_weights: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: minesweeper,tolokers,chameleon_filtered,squirrel_filtered
      model: mlp,gcn,gpr,jacobi,tuned_gcn
