# As in train.py of github.com/chennnM/GCNII.
defaults: [best_loss, _self_]
name: gcn2
epochs: 1500
val_penalty: false
