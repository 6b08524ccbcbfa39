defaults: [minesweeper, _self_]
name: tolokers
