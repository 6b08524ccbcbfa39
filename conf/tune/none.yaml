name: none
trials: null
minutes: null
seed: 0
space: {}
