name: kfold
count: 5
val: 0.1  # the share of the other folds that is held out
seed: 0
