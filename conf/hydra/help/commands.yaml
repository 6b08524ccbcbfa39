defaults: [default, _self_]
app_name: gcn-run
template: |
  gcn-run trains and compares spectral graph convolutions.

  Train
    gcn-run                                  GCN on Cora, by the paper's protocol
    gcn-run dataset=sbm                      a graph that needs no download
    gcn-run model=cheb K=3 dataset=pubmed    Chebyshev filter of order 3
    gcn-run model=spectral runs=10           the exact filter; seeds 0 to 9, trained together
    gcn-run model=gpr tune=quick runs=10     search its settings, then train the best on fresh seeds
    gcn-run model=auto                       the same, over several kinds of model

  Compare
    gcn-run -m model=gcn,cheb K=2,3 train.lr=0.01,0.005 runs=20
    gcn-run -m dataset=cora,actor model=gcn,gpr tune=quick runs=10    ends in table.tex
    gcn-run -m ... resume=outputs/<sweep>    only what is missing
    gcn-run rerun=outputs/<run or sweep>     the same again, and what differs
    gcn-run task=report source=outputs/<dir> tables, learning curves and paired comparisons
    gcn-run experiment=table3                a table or figure of Kipf and Welling (2017)
    gcn-run experiment=records               the strongest models, beside their published figures

  Your own graph or model
    gcn-run dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv model=auto
    gcn-run dataset=file dataset.path=graph.graphml dataset.label=group
    gcn-run dataset=npz dataset.path=graph.npz model=sign    a graph larger than memory
    gcn-run --config-dir mine model=mynet    mine/model/mynet.yaml says "module: net.py:Net"
    gcn-run task=predict source=outputs/<run>
    gcn-run task=spectrum dataset=cora       eigenvalues, responses, the labels' frequencies

  Choices
  $APP_CONFIG_GROUPS
  Flags
    -m, --multirun     sweep over values separated by commas
    --cfg job          print every setting and stop; change any with key=value
    --config-dir DIR   add your own models or presets
    --version          print the version
    --hydra-help       list Hydra's other flags

  Results go to outputs/, or to hydra.run.dir= and hydra.sweep.dir=.
