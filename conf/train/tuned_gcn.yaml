# As in github.com/LUOyk1999/tunedGNN: no stopping, and the weights that were best on validation.
defaults: [best_val, _self_]
name: tuned_gcn
epochs: ${known:500,{minesweeper:2000,chameleon_filtered:200}}
lr: ${known:0.01,{chameleon_filtered:0.005}}
weight_decay: ${known:5e-5,{minesweeper:0.0,chameleon_filtered:1e-3,squirrel_filtered:5e-4}}
decay: all
stop: none
val_penalty: false
