"""An environment and the code that uses it disagree."""

from rlsetup.known_issues.contexts import RL
from rlsetup.known_issues.model import Example, KnownIssue, shows
from rlsetup.system.language import N_

KINDS = (
    KnownIssue(
        "gym-gymnasium-mixed",
        N_("gym and gymnasium are mixed"),
        N_(
            "They are separate packages with separate classes. An environment or a space from one was given to a "
            "library that expects the other; Stable-Baselines3 expects gymnasium from 2.0."
        ),
        N_(
            "Write `import gymnasium as gym` and `from gymnasium import spaces` in every file, and derive custom "
            "environments from `gymnasium.Env`. Wrap someone else's gym environment with shimmy."
        ),
        signatures=(
            shows(
                "must inherit from the {gymnasium|gym}.Env class",
                "must inherit from gym.Env class",
                "not a Gymnasium environment",
                "Please upgrade your code to gymnasium",
                "space {does not|must} inherit from{| '}{gymnasium|gym}.spaces",
                "Expected env to be a 'gymnasium.Env'",
                "The algorithm only supports (<class 'gym.spaces",
            ),
            shows("You provided an OpenAI Gym environment", strength="warning"),
            shows(
                "assert isinstance(env, Env)",
                note=N_("Or a wrapper for one environment was put around a vector environment."),
            ),
        ),
        example=Example("import gym\nclass Maze(gym.Env): ...", "import gymnasium as gym\nclass Maze(gym.Env): ..."),
    ),
    KnownIssue(
        "space-mismatch",
        N_("An observation or an action doesn't fit its space"),
        N_(
            "What the environment returns or receives differs from its declared space or spec, in shape, type, range "
            "or keys."
        ),
        N_(
            "Make `reset()` and `step()` return exactly what `observation_space` declares, and pass actions like "
            "`action_space.sample()`. Gymnasium's `check_env` and TorchRL's `check_env_specs` find the difference."
        ),
        signatures=(
            shows(
                "does not match the {given observation space|shape|data type|bounds}",
                "is not within the observation space",
                "Unexpected observation shape",
                ") does not inherit from gym.spaces.Space",
                "Action dimension mismatch",
                "is not contained within action space",
                "Converting from sequence to b2Vec2",
                "The keys of the {specs and data|fake tensordict and the one collected during rollout} do not match",
                "of the real and fake tensordict don't match",
                "method must be a numpy array",
                "method must be {an int|a dictionary|a tuple}",
                "is outside the bounds of",
                "outside given space",
                "The reward returned by 'step()' must be",
                "signal must be a boolean",
                "expects a numpy array, actual type",
                "Output array is the wrong shape",
                "Box low.shape*doesn't match provided shape",
                given=f"{RL}|observation|action|tensordict",
            ),
            shows(
                "could not broadcast input array from shape",
                near="vec_env|buffers.py|vector|mujoco|ctrl",
                unless="for info in infos",
            ),
            shows("Error:", on="buf_obs[", unless="inhomogeneous|with a sequence", strength="weak"),
            shows("AssertionError: *(<class '*'>) invalid", "action_space.contains(", near=RL, strength="weak"),
            shows(
                "(<class '{torch.Tensor|numpy.*}'>) invalid",
                "error.InvalidAction",
                "space different from '",
                "shape of the spec and the Composite",
            ),
            shows("unhashable type: 'numpy.ndarray'", "KeyError: tensor(", on="self.P["),
        ),
        example=Example("return [x, speed], {}", "return np.array([x, speed], dtype=np.float32), {}"),
    ),
    KnownIssue(
        "space-unsupported",
        N_("The algorithm doesn't support this space"),
        N_(
            "DQN needs discrete actions; SAC, TD3 and DDPG need continuous ones. Dict and image observations each "
            "need their own kind of policy."
        ),
        N_(
            "Choose the algorithm or script by `env.action_space`; PPO handles both kinds. A Discrete space has `.n`, "
            'a Box has `.shape`. Use `"MultiInputPolicy"` for a Dict, and `"CnnPolicy"` only for images.'
        ),
        signatures=(
            shows(
                "The algorithm only supports",
                "only {discrete|continuous} action space is supported",
                "You must use 'MultiInputPolicy'",
                "You should use NatureCNN only with images",
                "'Box' object has no attribute 'n'",
                "'Discrete' object has no attribute '{high|low}'",
                "Continuous action space must have a finite lower and upper bound",
                "is currently unaccounted for",
                "observation space is not supported",
                "Nested observation spaces are not supported",
                "probability distribution, not implemented for action space",
                "UnsupportedSpaceException",
                unless="only supports (<class 'gym.spaces",
            ),
            shows("tuple index out of range", on="{action|observation}_space.shape"),
        ),
        example=Example("outputs = env.action_space.n", "outputs = env.action_space.shape[0]  # a Box"),
    ),
    KnownIssue(
        "vec-env-api",
        N_("Stable-Baselines3's VecEnv has its own API"),
        N_(
            "Unlike a Gymnasium environment, a VecEnv takes one action for each environment, and returns four values "
            "from `step()` and one from `reset()`. The two can't stand in for each other."
        ),
        N_(
            "Write `obs = vec_env.reset()` and `obs, rewards, dones, infos = vec_env.step([action])`. Reach the "
            "environments inside with `get_attr` and `env_method`, and make a VecEnv with `make_vec_env`."
        ),
        signatures=(
            shows("not enough values to unpack (expected 5, got 4)", on="vec_env.step(|venv.step("),
            shows("values to unpack (expected 2", on="vec_env.reset(|venv.reset("),
            shows(
                "object is not subscriptable",
                "invalid index to scalar variable",
                "too many indices",
                on="self.actions[env_idx]",
            ),
            shows(
                "VecEnv.reset() got an unexpected keyword argument",
                "The environment is of type <class '*vector",
                "Training and eval env are not {of the same type|wrapped the same way}",
            ),
            shows(
                "{DummyVecEnv|SubprocVecEnv|VecNormalize}' object has no attribute",
                "Env' object has no attribute 'num_envs'",
                strength="weak",
            ),
        ),
        example=Example("obs, info = vec_env.reset()", "obs = vec_env.reset()"),
        leads_to=("gym-reset-api", "gym-step-api", "shape-mismatch"),
    ),
    KnownIssue(
        "env-incomplete",
        N_("A custom environment lacks a part"),
        N_(
            "Its spaces aren't set, a method is missing or returns nothing, or the class was passed where an instance "
            "is expected."
        ),
        N_(
            "Set `observation_space` and `action_space` in `__init__`, define `reset()` and `step()`, and pass "
            "`Maze()`, not `Maze`. Gymnasium's `check_env` names what is missing."
        ),
        signatures=(
            shows(
                "must specify an {observation|action} space",
                "env does not have an observation space",
                "abstract class * abstract method*{_reset|_set_seed|_step}",
                "{reset|step}() missing 1 required positional argument: 'self'",
                given=f"{RL}|observation_space|env",
            ),
            shows(
                "object has no attribute '{observation|action}_space'",
                "Env' object has no attribute 'render_mode'",
                strength="weak",
            ),
            shows("'NoneType' object has no attribute 'shape'", on="space|VecEnv(", given=RL, strength="weak"),
            shows("NotImplementedError", on="/{gym|gymnasium}/core.py", strength="weak"),
        ),
        example=Example("envs = DummyVecEnv([lambda: Maze])", "envs = DummyVecEnv([lambda: Maze()])"),
    ),
    KnownIssue(
        "mujoco-env-outdated",
        N_("A custom MuJoCo environment follows another MujocoEnv"),
        N_(
            "`MujocoEnv` has changed between releases of Gym and Gymnasium: it now takes `observation_space`, checks "
            "`metadata`, and keeps its viewer in `mujoco_renderer`."
        ),
        N_(
            "Start from a built-in task of the installed Gymnasium. Pass `observation_space`, copy its "
            "`render_modes`, set `render_fps` to `round(1 / dt)`, and use `self.model` and `self.data`."
        ),
        signatures=(
            shows("missing 1 required positional argument: 'observation_space'", on="MujocoEnv|mujoco_env|frame_skip"),
            shows("AssertionError", on="mujoco_env.py*{metadata['render_|Expected value:|int(np.round(}"),
            shows("Env' object has no attribute 'viewer'", given=RL, or_alone=True),
        ),
        example=Example(
            'MujocoEnv.__init__(self, "arm.xml", 2)',
            'MujocoEnv.__init__(self, "arm.xml", 2, observation_space=space)',
        ),
        leads_to=("wrapper-attribute",),
    ),
    KnownIssue(
        "reset-needed",
        N_("The environment wasn't reset"),
        N_("`step()` or `render()` was called before the first `reset()`, or after an episode had ended."),
        N_("Call `reset()` before the first step, and again whenever `terminated or truncated` is true."),
        signatures=(
            shows(
                "Cannot call {|'}env.{step|render}(){|'} before calling",
                "Tried to step environment that needs reset",
                "Call reset before using step method",
                "even though this environment has already returned",
            ),
        ),
        example=Example(
            "env = gym.make(task)\nenv.step(action)", "env = gym.make(task)\nenv.reset()\nenv.step(action)"
        ),
    ),
    KnownIssue(
        "tensordict-key",
        N_("A key is missing from the TensorDict"),
        N_(
            "A module or a loss reads a key that nothing has written. Its `in_keys` don't match the data, or an "
            "earlier step, such as the advantage module, didn't run."
        ),
        N_(
            "Compare the key with the list in the message, and correct `in_keys` or `out_keys`. For PPO, build the "
            "actor with `return_log_prob=True`, and run GAE on each batch before the loss."
        ),
        signatures=(shows("not found in TensorDict with keys", "Some tensors that are necessary for the module call"),),
        example=Example("loss = loss_module(batch)", "advantage_module(batch)\nloss = loss_module(batch)"),
    ),
)
