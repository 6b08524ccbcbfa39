# The 60/20/20 protocol of the BernNet paper: as many training nodes from each class.
name: balanced
seed: 0  # 0 gives the paper's own ten draws
count: 10
