# For gpr, bernnet and chebnet2: train=best_loss or, under split=balanced, train=balanced with their authors' rates.
defaults: [best_loss, _self_]
name: ${by:${split.name},best_loss,{balanced:balanced}}
stop: ${by:${split.name},patience,{balanced:window}}
window: ${by:${split.name},10,{balanced:200}}
val_penalty: ${by:${split.name},true,{balanced:false}}
lr: ${by:${model.filter}/${dataset.name}/${split.name},0.01,{gpr/pubmed/balanced:0.05,bernnet/actor/balanced:0.05,chebnet2/actor/balanced:0.05}}
weight_decay: ${by:${model.filter}/${dataset.name}/${split.name},5e-4,{gpr/actor/balanced:0.0,bernnet/pubmed/balanced:0.0,bernnet/actor/balanced:0.0,chebnet2/pubmed/balanced:0.0,chebnet2/actor/balanced:0.0}}
