defaults: [none, _self_]
name: full
