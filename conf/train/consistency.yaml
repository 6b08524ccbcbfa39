# GRAND's objective and stopping rule, for any model.
defaults: [best_loss, _self_]
name: consistency
epochs: 5000
stop: either
patience: 200
val_penalty: false
consistency: 1.0  # the weight of the views' disagreement in the loss
views: 4
temperature: 0.5
node_dropout: 0.5
