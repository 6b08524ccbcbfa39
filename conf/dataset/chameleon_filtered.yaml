defaults: [minesweeper, _self_]
name: chameleon_filtered
