# As in github.com/THUDM/GRAND.
defaults: [consistency, _self_]
name: grand
lr: ${known:0.01,{pubmed:0.2}}
patience: ${known:200,{pubmed:100}}
consistency: ${known:1.0,{citeseer:0.7}}
views: ${known:4,{citeseer:2}}
temperature: ${known:0.5,{citeseer:0.3,pubmed:0.2}}
