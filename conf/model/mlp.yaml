filter: mlp
