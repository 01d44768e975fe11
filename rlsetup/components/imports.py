"""Which package provides a module, for those that are no component's. Nothing is installed on a guess."""

_OF_THE_SAME_NAME = """
    accelerate aim albumentations altair anytree appdirs arrow astropy attrdict av baselines beartype black blosc
    bokeh boltons boto3 botocore bottleneck brax bsuite cachetools casadi cffi chardet chex click cloudpickle clu cma
    colorama coloredlogs colorlog comet_ml configargparse cpprb crafter cvxopt cvxpy cycler d3rlpy d4rl dacite dask
    dataclasses_json datasets deap decorator deepdiff deepmind_lab diffusers dill distrax dm_env docker docopt dotmap
    dowel easydict einops envpool equinox etils farama_notifications fastapi filelock fire flappy_bird_gymnasium
    flashbax flask flatten_dict flax fsspec ftfy gdown gpustat gpytorch graphviz gym3 gym_anytrading gym_minigrid
    gym_notices gym_super_mario_bros gymnax h5py higher highway_env huggingface_hub huggingface_sb3 humanize hyperopt
    imageio imageio_ffmpeg imitation imutils ipdb ipywidgets isaacgym isaacgymenvs jax jaxlib jaxtyping jinja2 joblib
    jsonlines jsonpickle jumanji keras keyboard kornia lbforaging learn2learn librosa lightning lmdb loguru lxml lz4
    mani_skill markdown mediapy memory_gym memory_maze memory_profiler metaworld minari minatar minigrid miniworld
    ml_collections ml_dtypes mlagents mlagents_envs mlflow mo_gymnasium more_itertools mpe2 mpi4py mpmath msgpack
    mujoco_py munch myosuite natsort nes_py networkx nltk numba numexpr omegaconf onnx onnxruntime onnxscript openai
    openpyxl optax optuna optunahub orjson osqp overrides packaging panda_gym pandas pathos peft pfrl plotly plotnine
    polars portpicker prettytable procgen psutil pyarrow pybullet pybullet_envs_gymnasium pydantic pyglet pygments
    pymunk pynput pynvml pyparsing pyquaternion pyrallis pysc2 pytablewriter pytest pytorch_lightning pytz
    pyvirtualdisplay qpsolvers ray redis regex requests rich rl_games rl_zoo3 rlax rlcard rliable roboschool robosuite
    rware sacred safetensors safety_gymnasium sb3_contrib scipy seaborn sentencepiece setproctitle setuptools shapely
    shimmy simple_parsing simplejson six skrl sortedcontainers stable_baselines statsmodels streamlit submitit sumolib
    supersuit swanlab sympy tables tabulate tenacity tensorboard_logger tensorflow tensorflow_probability termcolor
    tf_agents thop threadpoolctl tiktoken timm tokenizers toml tomli toolz torch_ac torch_geometric torch_optimizer
    torchaudio torchinfo torchmetrics torchsummary torchviz tqdm traci transformers transforms3d trimesh typeguard
    typer typing_extensions tyro ujson urllib3 visdom vizdoom vmas wandb wasabi wrapt xlrd xlsxwriter xlwt xmltodict
    xxhash yacs zarr zstandard
"""
PROVIDERS = {
    **{module: module.replace("_", "-") for module in _OF_THE_SAME_NAME.split()},
    "absl": "absl-py",
    "atari_py": "atari-py",
    "attr": "attrs",
    "box": "python-box",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "Cython": "cython",
    "dateutil": "python-dateutil",
    "distutils": "setuptools<82",
    "dotenv": "python-dotenv",
    "gin": "gin-config",
    "git": "gitpython",
    "google.protobuf": "protobuf",
    "GPUtil": "gputil",
    "haiku": "dm-haiku",
    "hydra": "hydra-core",
    "IPython": "ipython",
    "mpl_toolkits": "matplotlib",
    "mujoco_viewer": "mujoco-python-viewer",
    "OpenGL": "pyopengl",
    "pkg_resources": "setuptools<82",
    "pybullet_data": "pybullet",
    "pybullet_envs": "pybullet",
    "pybullet_utils": "pybullet",
    "pygame": "pygame-ce",
    "pylab": "matplotlib",
    "PyQt5": "pyqt5",
    "ruamel": "ruamel-yaml",
    "serial": "pyserial",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "skvideo": "scikit-video",
    "tensorboardX": "tensorboardx",
    "tree": "dm-tree",
    "umap": "umap-learn",
    "zmq": "pyzmq",
}

EVERYDAY = frozenset(
    """
    arrow attr black boto3 botocore bs4 cffi chardet click colorama dateutil docker dotenv fastapi flask git jinja2
    keyboard lxml markdown openai openpyxl pandas pydantic pygments pynput PyQt5 pytest pytz redis regex requests serial
    setuptools pkg_resources distutils simplejson six streamlit typer urllib3 xlrd xlsxwriter xlwt xmltodict
    """.split()  # noqa: SIM905
)
"""Any kind of program imports these, so an error about one says nothing of what the program is."""
OF_THE_STACK = ("typing-extensions", "sympy", "mpmath", "networkx", "jinja2", "filelock", "fsspec", "cloudpickle")
"""What torch and Gymnasium always bring."""
