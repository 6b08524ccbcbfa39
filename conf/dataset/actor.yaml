defaults: [minesweeper, _self_]
name: actor
scaling: rows  # as in the BernNet paper
