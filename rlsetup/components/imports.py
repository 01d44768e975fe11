"""Which package provides a module, for those that are no component's. Nothing is installed on a guess."""

_OF_THE_SAME_NAME = (
    "av cloudpickle etils filelock fsspec h5py imageio jinja2 mediapy metaworld minigrid mpmath networkx orjson"
    " packaging pyglet robosuite scipy shimmy six supersuit sympy tqdm tyro vmas wandb"
    " farama_notifications highway_env panda_gym sb3_contrib typing_extensions"
)
PROVIDERS = {
    **{module: module.replace("_", "-") for module in _OF_THE_SAME_NAME.split()},
    "absl": "absl-py",
    "cv2": "opencv-python",
    "hydra": "hydra-core",
    "mujoco_viewer": "mujoco-python-viewer",
    "OpenGL": "pyopengl",
    "pkg_resources": "setuptools<82",
    "pybullet_envs": "pybullet",
    "pygame": "pygame-ce",
    "tree": "dm-tree",
}
