# On top of locomotion.yaml. The cheetah can't fall, so it needn't look far ahead, and gains from many small updates.
gamma: 0.98
gae_lambda: 0.92
rollout_steps: 64
learning_rate: 0.001
clip_ratio: 0.2
entropy_coef: 0
# With more noise at the start, it flips over and learns to run on its back.
log_std_init: -1.2
