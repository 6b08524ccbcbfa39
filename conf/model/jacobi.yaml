# JacobiConv, as in bestHyperparams.py of github.com/GraphPKU/JacobiConv, which is for split=balanced.
defaults:
  - override /train@_global_.train: jacobi
filter: jacobi
K: 10
a: ${known:1.0,{cora:2.0,citeseer:-0.5,pubmed:1.5,actor:-1.0}}
b: ${known:0.25,{cora:-0.25,citeseer:-0.5,actor:0.5}}
bound: ${known:1.0,{cora:0.5,citeseer:0.5,pubmed:0.5}}
propagate: last
layers: 1
bias: true
init: torch
dropout: ${known:0.3,{cora:0.5,citeseer:0.9,pubmed:0.0,actor:0.9}}
filter_dropout: ${known:0.3,{cora:0.7,citeseer:0.8,pubmed:0.5,actor:0.7}}
response_lr: ${known:0.01,{pubmed:0.05}}
response_decay: ${known:5e-5,{citeseer:1e-3,pubmed:0.0,actor:1e-3}}
eta_lr: ${known:0.01,{citeseer:0.001,pubmed:0.05,actor:0.05}}
eta_decay: ${known:1e-4,{citeseer:0.0,pubmed:5e-4,actor:5e-4}}
space:
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.weight_decay: {low: 1e-6, high: 1e-2, log: true}
  model.dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.filter_dropout: {low: 0.0, high: 0.8, step: 0.1}
  model.response_lr: {low: 1e-3, high: 5e-2, log: true}
  model.a: {low: -0.75, high: 2.0, step: 0.25}
  model.b: {low: -0.5, high: 2.0, step: 0.25}
  model.bound: [0.5, 1.0, 1.5]
