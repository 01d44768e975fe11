# On top of locomotion.yaml. The cheetah can't fall, so it needn't look far ahead.
gamma: 0.98
gae_lambda: 0.92
# With more noise at the start, it flips over and learns to run on its back.
log_std_init: -1.2
