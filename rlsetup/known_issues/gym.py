"""The API of Gym and Gymnasium, and how it has changed."""

from rlsetup.known_issues.contexts import RL
from rlsetup.known_issues.model import Example, KnownIssue, shows
from rlsetup.system.language import N_

_WRAPPER = (
    "{TimeLimit|OrderEnforcing|PassiveEnvChecker|RecordEpisodeStatistics|RecordVideo|Monitor|NormalizeObservation"
    "|NormalizeReward|TransformObservation|TransformReward|FlattenObservation|ClipAction|RescaleAction"
    "|FrameStackObservation|AtariPreprocessing|HumanRendering}"
)
_AN_OBSERVATION = "obs|state|reset(|env"

KINDS = (
    KnownIssue(
        "gym-step-api",
        N_("step() returns five values now"),
        N_(
            "gym 0.26 and Gymnasium return `obs, reward, terminated, truncated, info` from `step()`. Older code and "
            "older environments have four values, with one `done`."
        ),
        N_(
            "Unpack five values. End the episode on `terminated or truncated`, and stop bootstrapping on `terminated` "
            "only. Make an old custom environment return five too."
        ),
        N_("Throwing `truncated` away, so that time-limited tasks never end, or going back to gym 0.21."),
        signatures=(
            shows(
                "too many values to unpack (expected 4{)|,}",
                "not enough values to unpack (expected 5, got 4)",
                on=".step(|.step_wait(|reward, done, {info|_}",
            ),
            shows(
                "not enough values to unpack (expected 5, got 4)",
                on="terminated, truncated|step_returns",
            ),
            shows(
                "not enough values to unpack (expected 5, got 4)",
                near="/gym/|gymnasium|gym.make|shimmy|rollout|sampler",
                strength="weak",
            ),
            shows(
                "Expected 'Env.step' to return a four or five",
                "The 'step()' method must return five values",
                "written in old step API which returns one bool",
            ),
        ),
        example=Example(
            "obs, reward, done, info = env.step(action)",
            "obs, reward, terminated, truncated, info = env.step(action)\ndone = terminated or truncated",
        ),
    ),
    KnownIssue(
        "gym-reset-api",
        N_("reset() returns a pair and takes the seed"),
        N_(
            "Since gym 0.26, `reset()` returns `(obs, info)` and `env.seed()` is gone. Old code takes the pair for the "
            "observation, and fails later, where it is used."
        ),
        N_(
            "Write `obs, info = env.reset(seed=...)`, unpack the pair at every reset, and keep the new observation. "
            "A custom environment needs `def reset(self, seed=None, options=None)` and returns the pair."
        ),
        N_("Forcing the pair into an array with `dtype=object`."),
        signatures=(
            shows(
                "expected np.ndarray (got tuple)",
                "expected sequence of length # at dim # (got 0)",
                "reset() got an unexpected keyword argument '{seed|options|return_info}'",
                "You have passed a tuple to the predict() function",
                "'reset()' {method |}must return a tuple",
                "result returned by 'env.reset()' was not a tuple",
                "reset() must accept a 'seed' parameter",
                "Your environment*does not abide to the new gymnasium-style API",
                "The second element returned by 'env.reset()' was not a dictionary",
            ),
            shows(
                "The detected shape was (2,) + inhomogeneous part", given=f"{RL}|{_AN_OBSERVATION}|torch", or_alone=True
            ),
            shows(
                "The detected shape was (2,) + inhomogeneous part",
                given="agent|policy|action|episode|rl/|dqn|ppo|train",
                strength="weak",
            ),
            shows(f"{_WRAPPER}' object has no attribute 'seed'", "Env' object has no attribute 'seed'"),
            shows("object has no attribute 'seed'", on="{env|envs|environment}.seed(|gym"),
            shows("object has no attribute 'seed'", given=RL, strength="weak"),
            shows(
                "too many values to unpack (expected 2",
                "not enough values to unpack (expected 2",
                "cannot unpack non-iterable",
                on=".reset(",
                given=f"{RL}|obs|state|info|env.",
            ),
            shows(
                "Could not infer dtype of dict",
                "must be Tensor, not tuple",
                "'tuple' object has no attribute '{shape|reshape|astype|flatten|dim|to|unsqueeze}'",
                "float() argument must be a string or a {real |}number, not 'dict'",
                near="{obs|state}{)|,|.|]}|observation|reset(",
                strength="weak",
            ),
            shows(
                "unhashable type: 'dict'",
                "only integers, slices",
                "indices must be integers or slices, not tuple",
                "is not a numerical tuple",
                "setting an array element with a sequence",
                "inhomogeneous part",
                "expected sequence of length",
                "must be real number, not dict",
                "for -: 'dict' and",
                on="obs|state",
                given=f"{RL}|action|q_table|[state|policy|agent",
                strength="weak",
            ),
            shows("mat1 and mat2 shapes cannot be multiplied (#x# and 2x", given="len({env|self.env}.reset("),
            shows("tuple indices must be integers or slices, not str", on="obs|state", strength="weak"),
        ),
        example=Example("env.seed(0)\nobs = env.reset()", "obs, info = env.reset(seed=0)"),
        leads_to=("wrapper-attribute",),
    ),
    KnownIssue(
        "env-not-found",
        N_("There is no environment with this id"),
        N_(
            "The id is misspelt or retired, a -v5 task is asked of a Gymnasium below 1.0, or the package that provides "
            "it isn't imported. gym and gymnasium keep separate lists."
        ),
        N_(
            "Use the current id; `gymnasium.pprint_registry()` lists them. Install the providing package and import "
            "it (such as `import ale_py`) before `make`, in worker processes too."
        ),
        signatures=(
            shows(
                "{NameNotFound|VersionNotFound|DeprecatedEnv}: Env",
                "NamespaceNotFound: Namespace",
                "No registered env with id",
                "Have you installed the proper package for",
                "{gym|gymnasium}.error.{NameNotFound|VersionNotFound|NamespaceNotFound|UnregisteredEnv}",
                "Malformed environment ID",
                "not found in gym registry",
                "Make sure it is a registered environment among",
                "Domain '*' does not exist",
                "Level '*' does not exist in domain",
                "envs.registry[*KeyError:",
                "Environment * doesn't exist. Did you mean",
                "The env string you provided * is",
            ),
        ),
        example=Example('env = gym.make("ALE/Pong-v5")', 'import ale_py\nenv = gym.make("ALE/Pong-v5")'),
    ),
    KnownIssue(
        "wrapper-attribute",
        N_("Gymnasium's wrappers have changed"),
        N_("Since Gymnasium 1.0 a wrapper doesn't pass on the attributes of what it wraps, and some have new names."),
        N_(
            'Read `env.unwrapped.name` or `env.get_wrapper_attr("name")`. `FrameStack` is now '
            "`FrameStackObservation`, and `Monitor` is `RecordVideo`."
        ),
        N_("`env = env.unwrapped`, which also drops the time limit."),
        signatures=(
            shows(
                f"'{_WRAPPER}' object has no attribute",
                given=f"{RL}|env.|TimeLimit|OrderEnforcing",
                unless="has no attribute 'seed'",
            ),
            shows(
                f"'{_WRAPPER}' object has no attribute",
                on="{Observation|Reward|Action|Checker|Statistics}' object",
                unless="has no attribute 'seed'",
            ),
            shows(
                "cannot import name '*' from '{gymnasium|gym}.wrappers",
                "module '{gymnasium|gym}.wrappers*' has no attribute",
                "No module named '{gymnasium|gym}.wrappers.",
                "missing 1 required positional argument: 'observation_space'",
            ),
            shows("to get variables from other wrappers is deprecated", strength="warning"),
            shows("Wrapper' object has no attribute", given=RL, unless="has no attribute 'seed'", strength="weak"),
            shows("accessing private attribute '*' is prohibited"),
        ),
        example=Example("model = env.model", "model = env.unwrapped.model"),
    ),
    KnownIssue(
        "vector-autoreset",
        N_("Vector environments reset differently now"),
        N_(
            "Since Gymnasium 1.0 a vector environment resets on the step after an episode ends, and its info has no "
            "`final_observation` or `final_info`."
        ),
        N_(
            "Leave out the transition that follows an episode's end. Or, from Gymnasium 1.1, pass "
            "`autoreset_mode=AutoresetMode.SAME_STEP` and read `final_obs`."
        ),
        N_("Hiding the error with `.get`: a false transition then follows every episode."),
        signatures=(
            shows(
                "KeyError: 'final_{observation|info|obs}'",
                "KeyError: '_final_{observation|info}'",
                "KeyError: 'terminal_observation'",
            ),
            shows(
                "Error:",
                on="for info in infos",
                given=RL,
                note=N_(
                    "The code also expects a list of infos, where a vector environment now gives one dict of arrays."
                ),
                strength="weak",
            ),
        ),
        example=Example(
            'envs = SyncVectorEnv(makers)\nlast = infos["final_observation"]',
            'envs = SyncVectorEnv(makers, autoreset_mode=AutoresetMode.SAME_STEP)\nlast = infos["final_obs"]',
        ),
    ),
)
