defaults: [default, _self_]
app_name: gcn-run
template: |
  gcn-run trains and compares spectral graph convolutions.

  Train
    gcn-run                                  GCN on Cora, by the paper's protocol
    gcn-run dataset=sbm                      a graph that needs no download
    gcn-run model=cheb K=3 dataset=pubmed    Chebyshev filter of order 3
    gcn-run model=spectral runs=10           the exact filter; seeds 0 to 9, trained together

  Sweep
    gcn-run -m model=gcn,cheb K=2,3 train.lr=0.01,0.005 runs=20
    gcn-run -m ... resume=outputs/<sweep>    only what is missing
    gcn-run task=report source=outputs/<dir> tables, learning curves and paired comparisons
    gcn-run experiment=table3                a table or figure of Kipf and Welling (2017)

  Your own graph
    gcn-run dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv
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
