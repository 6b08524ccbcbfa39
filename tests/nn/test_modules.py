"""What a user's torch module may do, and the mistakes in one that get a message."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from graphs import data, masked_data
from numpy.testing import assert_allclose, assert_array_equal
from torch.utils.checkpoint import checkpoint
from torch_geometric.nn import GCNConv, SAGEConv

from gcn_runner import UserError, train

BRIEF = ("train.epochs=8", "train.stop=none", "train.weight_decay=0", "device.threads=1")


def module(forward, prepare=lambda self, inputs, outputs: None):
    """A class with a linear map `self.linear`, and whatever `prepare` adds."""

    def __init__(self, in_channels, out_channels):
        torch.nn.Module.__init__(self)
        self.linear = torch.nn.Linear(in_channels, out_channels)
        prepare(self, in_channels, out_channels)

    return type("Net", (torch.nn.Module,), {"__init__": __init__, "forward": forward, "__module__": __name__})


def weighted_data():
    graph = data()
    graph.edge_weight = 1 + graph.edge_index.sum(0) % 3.0
    return graph


def by_plain_torch(net, graph, loss=lambda result: (result, 0)):
    """The probabilities after the same steps in an ordinary loop."""
    torch.manual_seed(0)
    model = net(graph.num_features, int(graph.y.max()) + 1)
    adam = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(8):
        adam.zero_grad()
        outputs, penalty = loss(model(graph.x, graph.edge_index))
        (F.cross_entropy(outputs[graph.train_mask], graph.y[graph.train_mask]) + penalty).backward()
        for parameter in model.parameters():
            parameter.grad = parameter.grad.to_dense()
        adam.step()
    return loss(model.eval()(graph.x, graph.edge_index))[0].softmax(1).detach()


def complex_weights(self, inputs, outputs):
    self.phase = torch.nn.Parameter(torch.randn(outputs, dtype=torch.cfloat))


def sparse_buffer(self, inputs, outputs):
    self.register_buffer("mixing", (torch.eye(outputs) + torch.eye(outputs).roll(1, 0)).to_sparse())


def sparse_embedding(self, inputs, outputs):
    self.table = torch.nn.Embedding(data().num_nodes, outputs, sparse=True)


def clamping(self, x, edge_index):
    self.linear.weight.data = self.linear.weight.data.clamp(-0.05, 0.05)
    with torch.no_grad():
        self.linear.bias.clamp_(-0.05, 0.05)
    return self.linear(x)


def counting(self, x, edge_index):
    if self.training:
        self.steps = self.steps + 1
    return self.linear(x) * self.steps


UNUSUAL = {
    "complex parameters": module(lambda self, x, edge_index: (self.linear(x) * self.phase**2).imag, complex_weights),
    "a sparse buffer": module(lambda self, x, edge_index: (self.mixing @ self.linear(x).T).T, sparse_buffer),
    "sparse gradients": module(
        lambda self, x, edge_index: self.linear(x) + self.table(torch.arange(len(x))), sparse_embedding
    ),
    "a pass that is computed again": module(
        lambda self, x, edge_index: checkpoint(lambda x: self.linear(x).tanh(), x, use_reentrant=False)
    ),
    "clamped parameters": module(clamping),
    "a replaced buffer": module(counting, lambda self, *sizes: self.register_buffer("steps", torch.zeros(()))),
}


@pytest.mark.parametrize("kind", UNUSUAL)
def test_it_trains_as_in_an_ordinary_loop(kind, caplog):
    result = train(masked_data(), *BRIEF, model=UNUSUAL[kind], scaling="none")
    assert_allclose(result.probabilities, by_plain_torch(UNUSUAL[kind], masked_data()), atol=1e-5)
    assert "mistakes" not in caplog.text


def test_no_pass_sees_what_another_wrote_into_its_inputs():
    def tidy(self, x, edge_index, edge_weight):
        return self.conv(x * 0.9, edge_index, edge_weight * 2)

    def untidy(self, x, edge_index, edge_weight):
        x.numpy()[:] *= np.float32(0.9)
        outputs = self.conv(x, edge_index.clone(), edge_weight.mul_(2))
        edge_index.zero_()
        return outputs

    def prepare(self, inputs, outputs):
        self.conv = GCNConv(inputs, outputs)

    graph = weighted_data()
    results = [
        train(graph, *BRIEF, model=module(forward, prepare), runs=2, scaling="none") for forward in (tidy, untidy)
    ]
    assert_array_equal(results[0].probabilities, results[1].probabilities)
    assert_array_equal(graph.x, data().x)


def test_an_evaluation_does_not_change_the_weights():
    def shrinking(self, x, edge_index):
        outputs = self.linear(x)
        if not self.training and self.linear.weight.grad_fn is None and not hasattr(self.linear.weight, "is_own"):
            self.linear.weight.data.mul_(0.5)
        return outputs

    def mark(self, inputs, outputs):
        self.linear.weight.is_own = True  # so that only the trained weights are shrunk

    plain = module(lambda self, x, edge_index: self.linear(x))
    results = [train(data(), *BRIEF, model=net) for net in (plain, module(shrinking, mark))]
    assert_array_equal(results[0].probabilities, results[1].probabilities)


def test_a_layer_that_needs_the_edges_in_order_of_their_targets_gets_them_so():
    def prepare(self, inputs, outputs):
        self.conv = SAGEConv(inputs, outputs, aggr="lstm")

    net = module(lambda self, x, edge_index: self.linear(x) + self.conv(x, edge_index), prepare)
    expected = by_plain_torch(net, masked_data().sort(sort_by_row=False))
    assert_allclose(train(masked_data(), *BRIEF, model=net, scaling="none").probabilities, expected, atol=1e-5)


def test_a_module_that_needs_edge_weights_gets_ones_on_an_unweighted_graph():
    net = module(lambda self, x, edge_index, edge_weight: self.linear(x) * edge_weight.mean())
    plain = module(lambda self, x, edge_index: self.linear(x))
    assert_array_equal(train(data(), *BRIEF, model=net).probabilities, train(data(), *BRIEF, model=plain).probabilities)


REFUSED = {
    r"forward\(data\) does not fit.\nIt is called as forward\(x, edge_index\)": lambda self, data: None,
    "takes none.*\n.*dataset.weight=null": lambda self, x, edge_index: self.linear(x),
    "should return outputs of shape": lambda self, x, edge_index, edge_weight: self.linear(x).mean(0),
    "should be one number": lambda self, x, edge_index, edge_weight: (self.linear(x), x),
    "No gradient leads": lambda self, x, edge_index, edge_weight: self.linear(x).detach(),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_module_that_cannot_be_trained_is_refused_with_the_cause(message):
    with pytest.raises(UserError, match=message):
        train(weighted_data(), *BRIEF, model=module(REFUSED[message]))


def plain_list(self, inputs, outputs):
    self.others = [torch.nn.Linear(inputs, outputs)]


WARNED = {
    "ends in a softmax": module(lambda self, x, edge_index: self.linear(x).log_softmax(1).exp()),
    "ends in a sigmoid": module(lambda self, x, edge_index: self.linear(x).sigmoid()),
    "training=self.training": module(lambda self, x, edge_index: self.linear(F.dropout(x))),
    "ModuleList": module(lambda self, x, edge_index: self.linear(x) + self.others[0](x), plain_list),
    "calls torch.manual_seed": module(lambda self, x, edge_index: self.linear(x), lambda *_: torch.manual_seed(12345)),
}


@pytest.mark.parametrize("message", WARNED)
def test_an_ordinary_mistake_is_named_and_no_other(message, caplog):
    train(data(), "train.epochs=1", model=WARNED[message])
    assert [other for other in WARNED if other in caplog.text] == [message]


def test_a_penalty_on_a_plain_list_of_its_parameters_is_warned_of(caplog):
    def prepare(self, inputs, outputs):
        self.decayed = list(self.parameters())

    def forward(self, x, edge_index):
        return self.linear(x), sum(parameter.square().sum() for parameter in self.decayed)

    train(data(), "train.epochs=1", model=module(forward, prepare))
    assert "computes with 2 parameters" in caplog.text


def test_log_probabilities_are_no_mistake(caplog):
    train(data(), "train.epochs=1", model=module(lambda self, x, edge_index: self.linear(x).log_softmax(1)))
    assert "mistakes" not in caplog.text


def test_a_module_for_a_dense_matrix_is_told_what_it_gets(caplog):
    with pytest.raises(RuntimeError):
        train(data(), model=module(lambda self, x, adj: adj @ self.linear(x)))
    assert "calls its second argument adj" in caplog.text


def test_nan_on_test_nodes_alone_is_not_scored(caplog):
    net = module(lambda self, x, edge_index: torch.cat([self.linear(x)[:-1], torch.full((1, 3), torch.nan)]))
    assert train(masked_data(), *BRIEF, model=net).metrics["test_acc"]["mean"] is None
    assert "NaN or infinity for 1 of the 90 nodes" in caplog.text


def warming_up(self, x, edge_index):
    if self.training:
        self.steps = torch.ones(()) if self.steps is None else self.steps + 1
    return self.linear(x) * (0.5 if self.steps is None else 0.5 + self.steps)


KEPT_IN = {
    "a number": (lambda self, *sizes: setattr(self, "steps", 0), False),
    "a tensor": (lambda self, *sizes: setattr(self, "steps", torch.zeros(())), False),
    "a transient buffer": (
        lambda self, *sizes: self.register_buffer("steps", torch.zeros(()), persistent=False),
        False,
    ),
    "a buffer that starts as None": (lambda self, *sizes: self.register_buffer("steps", None), False),
    "a buffer": (lambda self, *sizes: self.register_buffer("steps", torch.zeros(())), True),
}


@pytest.mark.parametrize("place", KEPT_IN)
def test_a_run_warns_of_state_that_its_checkpoint_lacks(place, caplog):
    prepare, is_saved = KEPT_IN[place]
    train(data(), *BRIEF, model=module(warming_up, prepare), runs=2)
    assert ("does not give back its outputs" in caplog.text) != is_saved
