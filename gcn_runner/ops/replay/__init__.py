"""Records a training step once, and replays it on the same buffers for the other epochs.

A step is kernel calls with a few torch operations between them. A replay skips the layers, autograd and
allocation, which take longer than the arithmetic of a small model.

A replay runs no Python of the step's, so it would freeze whatever that Python computes. A step therefore runs
in full each time if it:

- reads a tensor's values, by `.item()`, `.tolist()`, `.numpy()` or `if tensor:`, or reads `Draw.epoch`;
- makes a tensor from a NumPy array or from a list, which includes indexing by either;
- has a shape that depends on values, as after indexing by a mask;
- draws from torch's generator, or uses one of torch's sparse tensors.

So make constant tensors before the step. What no recording can see is a plain Python number that changes, such as a
counter: keep that in a tensor, and change it in place.
"""
