"""What is predicted is whether two nodes are joined."""
