# As in ppnp/pytorch/training.py and earlystopping.py of github.com/gasteigerjo/ppnp.
defaults: [best_val, _self_]
name: appnp
weight_decay: 5e-3
