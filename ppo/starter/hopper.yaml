# On top of locomotion.yaml. With less noise at the start, the hopper settles for short hops, or for standing still.
log_std_init: 0
