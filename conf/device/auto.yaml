name: auto
index: 0
threads: null  # all that this process may use
kernels: true  # false runs their plain-torch twins, as a GPU does
