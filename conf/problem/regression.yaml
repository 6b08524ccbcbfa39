name: regression
scale: standard  # or log, for log(1 + y)
