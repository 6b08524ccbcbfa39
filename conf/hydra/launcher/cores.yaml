# A process for each core. Needs the joblib extra.
defaults: [joblib, _self_]
n_jobs: -1
batch_size: 1
