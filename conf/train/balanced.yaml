# The stopping rule that goes with split=balanced in github.com/ivam-he/BernNet.
defaults: [best_loss, _self_]
name: balanced
stop: window
window: 200
val_penalty: false
