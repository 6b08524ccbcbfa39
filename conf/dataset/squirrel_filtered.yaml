defaults: [minesweeper, _self_]
name: squirrel_filtered
