# For a task that nothing is tuned for: what differs from default.yaml. A gentler rate, and more time.
max_steps: 204800
eval_every: 10240
hidden_sizes: [64, 64]
learning_rate: 0.001
