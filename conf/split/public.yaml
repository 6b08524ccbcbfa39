name: public
seed: 0
count: null  # all that the data set has
