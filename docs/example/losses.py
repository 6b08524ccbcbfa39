def smoothness(outputs, edge_index, edge_weight):
    """The mean over the edges of w_ij ‖p_i - p_j‖², for the nodes' probabilities p."""
    sources, targets = edge_index
    p = outputs.softmax(dim=1)
    distances = (p[sources] - p[targets]).square().sum(dim=1)
    return (edge_weight * distances).mean()
