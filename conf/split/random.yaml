name: random
per_class: 20
val: 500
test: 1000
seed: 0
count: 1
