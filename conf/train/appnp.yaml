# train=best_val with the L2 of github.com/gasteigerjo/ppnp. Their stopping rule is stop=either epochs=10000.
defaults: [best_val, _self_]
name: appnp
weight_decay: 5e-3
