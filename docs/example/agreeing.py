import torch.nn.functional as F
from net import Net


class AgreeingNet(Net):
    """The same, with a penalty on the distance between its two branches."""

    def forward(self, x, edge_index, edge_weight=None):
        neighbours = self.neighbours(x, edge_index, edge_weight)
        own = self.own(x)
        return self.head(neighbours + own), 0.1 * F.mse_loss(own, neighbours)
