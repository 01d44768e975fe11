# For the MuJoCo walkers: what differs from default.yaml.
task: Walker2d
max_steps: 999424
early_stop: false
eval_every: 250000
num_envs: 32
# Shorter rollouts lean on the critic sooner, and end with far lower returns.
rollout_steps: 128
hidden_sizes: [64, 64]
log_std_init: -0.5
learning_rate: 0.0015
lr_schedule: linear
minibatch_size: 512
clip_ratio: 0.3
# Below zero, so that the noise dies down, and the policy that is evaluated is the one that was trained.
entropy_coef: -0.003
