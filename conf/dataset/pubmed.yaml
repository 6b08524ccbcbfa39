defaults: [cora, _self_]
name: pubmed
