# The paper's timing graph, for task=timing. It has half as many nodes as edges, and one class.
name: uniform
edges: 1000
seed: 0
