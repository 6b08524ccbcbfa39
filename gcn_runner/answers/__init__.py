"""What lets a person act on a trained model: how sure its score and its probabilities are, and what it goes by."""
