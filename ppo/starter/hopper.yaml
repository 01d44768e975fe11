# On top of locomotion.yaml. A fall comes long after its cause; but at a gamma of 0.997, the hopper just stands still.
gamma: 0.993
# With less noise at the start, it settles for short hops.
log_std_init: -0.3
entropy_coef: -0.005
# A policy that is good with its noise may fall without, so there are more to choose the best from.
eval_every: 125000
