defaults: [cora, _self_]
name: citeseer
