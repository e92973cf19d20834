"""What `fit_classifier` is made of: source clips, the examples drawn from them, and the perceptron's training."""
