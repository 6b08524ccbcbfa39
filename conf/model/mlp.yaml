filter: mlp
# As the yardstick for signals, it is as wide as the dense layer of chebnet.
hidden: ${by:${dataset.name},16,{mnist:512,signals:512}}
dropout: ${by:${dataset.name},0.5,{mnist:0.2,signals:0.2}}
bias: ${by:${dataset.name},false,{mnist:true,signals:true}}
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-2, log: true}
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.hidden: [16, 32, 64]
