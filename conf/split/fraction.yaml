name: fraction
train: 0.6
val: 0.2
seed: 0
count: 1
