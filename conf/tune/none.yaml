name: none
trials: null
minutes: null
seed: 0
ensemble: ${oc.select:model.portfolio,false}
each_split: false
space: {}
