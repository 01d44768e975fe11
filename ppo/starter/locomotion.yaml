# For the MuJoCo walkers: what differs from default.yaml.
task: Walker2d
max_steps: 999424
early_stop: false
eval_every: 250000
num_envs: 32
rollout_steps: 64
hidden_sizes: [64, 64]
log_std_init: -0.7
learning_rate: 0.001
lr_schedule: linear
minibatch_size: 512
