defaults: [none, _self_]
name: quick
