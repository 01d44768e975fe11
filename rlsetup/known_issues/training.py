"""Mistakes in training code."""

from rlsetup.known_issues.contexts import STACK
from rlsetup.known_issues.model import Example, KnownIssue, shows
from rlsetup.system.language import N_

KINDS = (
    KnownIssue(
        "device-mismatch",
        N_("Tensors are on different devices"),
        N_(
            "The network is on the GPU and an observation or a new tensor is on the CPU, or a GPU tensor goes "
            "straight to NumPy or the environment. This often appears right after the GPU starts working."
        ),
        N_(
            "Create inputs with `device=`, keep the result of `.to(device)`, and send actions through "
            "`.detach().cpu().numpy()`. Give TorchRL's collector the policy's device."
        ),
        N_("Reinstalling anything."),
        signatures=(
            shows(
                "Expected all tensors to be on the same device",
                "can't convert {cuda|mps}* device type tensor to numpy",
                "can't convert CUDA tensor to numpy",
                "Input type (torch.FloatTensor) and weight type (torch.cuda",
                "Input type (torch.cuda.FloatTensor) and weight type (torch.FloatTensor",
                "Expected object of {device type|backend} {cuda|cpu} but got",
                "indices should be either on cpu or on the same device",
                "is on CPU, but expected {it|them} to be on GPU",
                "Input and {parameter|hidden} tensors are not at the same device",
                "Expected a 'cuda' device type for generator",
                "is not on the expected device",
                "Expected object of type torch.{|cuda.}FloatTensor but found type torch.{|cuda.}FloatTensor",
                "Placeholder storage has not been allocated on MPS",
                "Tensors of the same index must be on the same device",
                "input is on cpu, different from other tensors",
            ),
        ),
        example=Example(
            "action = policy(torch.as_tensor(obs))\nenv.step(action.numpy())",
            "action = policy(torch.as_tensor(obs, device=device))\nenv.step(action.detach().cpu().numpy())",
        ),
    ),
    KnownIssue(
        "inplace-modified",
        N_("A tensor changed between forward and backward"),
        N_(
            "Something that `backward()` needs was changed in place. If it is a weight, `optimizer.step()` ran between "
            "the forward pass and its backward, as when actor and critic losses share a graph. Otherwise look for "
            "`+=`, slice assignment or `inplace=True`."
        ),
        N_(
            "Run the forward pass again after each optimizer step, or finish every backward before any step, and "
            "detach targets. `torch.autograd.set_detect_anomaly(True)` names the line."
        ),
        N_("An old torch, which computes wrong gradients instead; `.data`; `retain_graph=True`; cloning the loss."),
        signatures=(
            shows(
                "has been modified by an inplace operation",
                on="of {TBackward|AsStrided}",
                note=N_("The changed tensor is a layer's weight, so the in-place operation is `optimizer.step()`."),
            ),
            shows(
                "modified by an inplace operation",
                "leaf Variable that requires grad {is being|has been} used in an in-place operation",
                "is a view and is being modified inplace",
                "Inplace update to inference tensor",
            ),
        ),
        example=Example(
            "actor_loss = -critic(obs, actor(obs)).mean()\ncritic_optimizer.step()\nactor_loss.backward()",
            "critic_optimizer.step()\nactor_loss = -critic(obs, actor(obs)).mean()\nactor_loss.backward()",
        ),
    ),
    KnownIssue(
        "backward-twice",
        N_("backward() ran twice through one graph"),
        N_(
            "Stored log-probabilities, values, advantages or a recurrent state still carry the graph of the rollout, "
            "which the first `backward()` frees."
        ),
        N_(
            "Collect rollouts and compute advantages under `torch.no_grad()`, or `detach()` them. Run a new forward "
            "pass for each update."
        ),
        N_("`retain_graph=True`, although the message proposes it: it holds memory and trades this error for another."),
        signatures=(shows("backward through the graph a second time"),),
        example=Example(
            "old_log_prob = policy(obs).log_prob(action)",
            "with torch.no_grad():\n    old_log_prob = policy(obs).log_prob(action)",
        ),
    ),
    KnownIssue(
        "dtype-mismatch",
        N_("Tensors have different number types"),
        N_("MuJoCo's observations and NumPy's defaults are float64 (Double), while networks are float32 (Float)."),
        N_(
            "Convert where the data enters: `torch.as_tensor(obs, dtype=torch.float32)`, or the `DoubleToFloat` "
            "transform in TorchRL. Indices and discrete actions take `.long()`, and images `.float()`."
        ),
        signatures=(
            shows(
                "must have the same dtype, but got",
                "mat1 and mat2 must have the same dtype",
                "expected m1 and m2 to have the same dtype",
                "expected scalar type * but found",
                "Found dtype * but expected",
                "Expected object of {scalar type|type torch.DoubleTensor|type torch.LongTensor}",
                "but found type torch.{|cuda.}{Double|Long|Byte|Int}Tensor",
                "Input type ({double|unsigned char|float|c10::Half}) and bias type",
                "Input type (torch.{|cuda.}{Double|Byte}Tensor) and weight type",
                "Expected dtype {int64|int32/int64} for index",
                "tensors used as indices must be long",
                "Index put requires the source and destination dtypes match",
                "Cannot convert a MPS Tensor to float64",
                "' not implemented for '{Long|Int|Byte|Bool|Half}'",
                "could not infer output dtype",
                "Can only calculate the mean of floating",
                "expected condition to be a boolean tensor",
                "Expected dtype int32 or int64 for index",
                "to have one of the following scalar types",
                "expected device * and dtype",
                "only applicable to index tensor",
                "Subtraction, the '-' operator, with a bool tensor",
                "result type Float can't be cast to the desired output type",
                "attempting to assign a gradient with dtype",
                "Tensors of floating point {|and complex }dtype can require gradients",
                "Expected tensor for argument * to have the same type",
            ),
        ),
        example=Example("obs = torch.from_numpy(obs)", "obs = torch.as_tensor(obs, dtype=torch.float32)"),
    ),
    KnownIssue(
        "nan-policy",
        N_("The policy puts out NaN"),
        N_(
            "The weights or the inputs already hold NaN. Usual sources are an exploding ratio or log-std, the log of "
            "zero, the standard deviation of a single sample, or a bad observation."
        ),
        N_(
            "Find the first bad value with `torch.isfinite`. Clamp the log-std, clip gradients, normalise the inputs, "
            "lower the learning rate, and restart from a sound checkpoint."
        ),
        N_("`validate_args=False` or `nan_to_num`, which only hide it."),
        signatures=(
            shows(
                "Expected parameter {loc|scale|probs|logits|concentration|covariance_matrix}",
                "probability tensor contains either",
                "The parameter {loc|scale|probs|logits} has invalid values",
                "invalid multinomial distribution",
                "normal expects all elements of std >= 0",
                "returned nan values in its",
                "found {nan|inf} in {actions|observations|reward}",
            ),
            shows("Expected value argument * to be within the support", "probabilities contain NaN", given=STACK),
        ),
        example=Example(
            "std = log_std.exp()\nloss.backward()",
            "std = log_std.clamp(-5, 2).exp()\nloss.backward()\nnn.utils.clip_grad_norm_(policy.parameters(), 0.5)",
        ),
    ),
    KnownIssue(
        "loss-broadcast",
        N_("The loss compares tensors of different shapes"),
        N_(
            "A value of shape [N, 1] meets a return of shape [N] and broadcasts to [N, N]. The critic then learns the "
            "batch's mean, and the agent doesn't improve."
        ),
        N_(
            "`squeeze(-1)` the critic's output, or `unsqueeze(-1)` the rewards and done flags before you build the "
            "target."
        ),
        N_("Filtering the warning, or tuning hyperparameters first."),
        signatures=(shows("Using a target size (", "lead to incorrect results due to broadcasting"),),
        example=Example(
            "loss = F.mse_loss(critic(obs), returns)", "loss = F.mse_loss(critic(obs).squeeze(-1), returns)"
        ),
    ),
    KnownIssue(
        "spawn-main-guard",
        N_("Workers are started without a main guard"),
        N_(
            "Windows starts each worker by importing the script again, so top-level code that makes workers runs in "
            "every one of them. What is sent to a worker must also be importable by name."
        ),
        N_('Move that code under `if __name__ == "__main__":`, and define environment factories at module level.'),
        N_("`freeze_support()` alone, or asking for `fork` on Windows."),
        signatures=(
            shows("start a new process before the current process", "finished its bootstrapping phase"),
            shows(
                "Can't {pickle|get} local object",
                "Can't pickle <function <lambda>",
                "Can't get attribute '*' on <module '__{main|mp_main}__'",
                near="multiprocessing|ForkingPickler",
            ),
            shows("Can't {pickle|get} local object", given=f"{STACK}|env|EOFError: Ran out of input", or_alone=True),
            shows("BrokenPipeError", near="popen_spawn_win32", given=STACK, or_alone=True),
            shows("cannot find context for 'fork{|server}'", given=STACK),
            shows(
                "[WinError {109|232}]",
                "管道已结束",
                "管道正在被关闭",
                near="multiprocessing",
                given=STACK,
                or_alone=True,
                strength="weak",
                rivals=("worker-died",),
            ),
            shows("TypeError: {cannot|can't} pickle", near="multiprocessing", given=STACK, strength="weak"),
            shows("RuntimeError: context has already been set", given=STACK),
        ),
        example=Example(
            "envs = AsyncVectorEnv([make_env] * 4)\ntrain(envs)",
            'if __name__ == "__main__":\n    envs = AsyncVectorEnv([make_env] * 4)\n    train(envs)',
        ),
    ),
    KnownIssue(
        "rllib-action-dist",
        N_("The action distribution has no log-probability"),
        N_(
            "PPO's ratio needs the log-probability of a stochastic policy. On RLlib's old API, `logp`, `entropy` and "
            "`kl` read `self.dist`, which `TorchDeterministic` never sets."
        ),
        N_(
            "Train with a stochastic distribution, and evaluate with `explore=False`. A custom class must set "
            "`self.dist`, or implement all three methods."
        ),
        N_("A constant `logp`, which removes the gradient. `torch.distributions.Deterministic` doesn't exist."),
        signatures=(
            shows("Deterministic' object has no attribute '{dist|log_prob|logp|entropy}'"),
            shows("object has no attribute 'dist'", near="action_dist|rllib"),
            shows("module 'torch.distributions' has no attribute 'Deterministic'"),
            shows("cannot import name 'Deterministic' from 'torch.distributions"),
            shows("'Tensor' object has no attribute 'log_prob'"),
        ),
        example=Example(
            'ModelCatalog.register_custom_action_dist("mine", TorchDeterministic)',
            'ModelCatalog.register_custom_action_dist("mine", TorchDiagGaussian)\n'
            "action = algorithm.compute_single_action(obs, explore=False)",
        ),
    ),
)
