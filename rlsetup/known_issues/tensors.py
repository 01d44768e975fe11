"""Tensors of the wrong shape or kind, and checkpoints."""

from rlsetup.known_issues.contexts import RL, STACK
from rlsetup.known_issues.model import Example, KnownIssue, shows
from rlsetup.system.language import N_

KINDS = (
    KnownIssue(
        "shape-mismatch",
        N_("Tensor shapes don't fit"),
        N_(
            "A layer or an operation got another shape than it expects. Usually the network's input size isn't the "
            "observation's, or a batch dimension is missing or extra."
        ),
        N_(
            "Print the `.shape` of each operand just before the line. Take sizes from `env.observation_space.shape`, "
            "and add or drop a dimension with `unsqueeze` or `squeeze`. Images go in as [N, C, H, W]."
        ),
        signatures=(
            shows(
                "mat1 and mat2 shapes cannot be multiplied",
                "mat1 dim 1 must match mat2 dim 0",
                "matrices expected, got",
                "{self|mat1|mat2} must be a matrix",
                "batch1 must be a 3D tensor",
                "RuntimeError: size mismatch",
                "must match the size of tensor b",
                "must match the existing size",
                "doesn't match the broadcast shape",
                "Sizes of tensors must match except in dimension",
                "Tensors must have same number of dimensions",
                "stack expects each tensor to be equal size",
                "is invalid for input of size",
                "Dimension out of range (expected to be in range",
                "Index tensor must have the same number of dimensions",
                "too many indices for tensor of dimension",
                "Given groups=#, weight of size",
                "Expected 3D (unbatched) or 4D (batched) input",
                "Kernel size can't be greater than actual input size",
                "Expected more than 1 value per channel when training",
                "Value is not broadcastable with batch_shape",
                "only one element tensors can be converted to Python scalars",
                "a Tensor with # elements cannot be converted to Scalar",
                "Boolean value of Tensor with more than one",
                "grad can be implicitly created only for scalar outputs",
                "batch dimension mismatch, got self.batch_size",
                "Size does not match at dimension",
                "zero-dimensional tensor (at position",
                "invalid index of a 0-dim tensor",
                "The shape of the mask * does not match",
                "shape mismatch: {value|indexing} tensor",
                "input.size(-1) must be equal to input_size",
                "Expected hidden{|[0]} size",
                "hx {and cx |}should also be",
                "Expected 4-dimensional input for",
                "Expected input batch_size (",
                "both arguments to matmul need to be at least 1D",
                "view size is not compatible with input tensor's size",
                "The right-most size of value must match event_shape",
                "Trying to create tensor with negative dimension",
                "and the number of dimensions in the tensor",
                "inconsistent tensor size",
                "Mismatch in shape: grad_output",
            ),
            shows(
                "operands could not be broadcast together",
                "cannot reshape array of size",
                "arrays can be converted to Python scalars",
                "all input arrays must have the same shape",
                "too many indices for array",
                "invalid index to scalar variable",
                "truth value of an array with more than one element",
                "all the input array{s| dimensions} {must|except|for}",
                given=RL,
                strength="weak",
            ),
        ),
        example=Example("nn.Linear(4, 64)", "nn.Linear(env.observation_space.shape[0], 64)"),
    ),
    KnownIssue(
        "tensor-conversion",
        N_("A tensor and a NumPy array are mixed up"),
        N_(
            "Environments speak NumPy and networks speak tensors. Here one was passed for the other, or a tensor "
            "that still carries its graph was turned into an array."
        ),
        N_(
            "Convert at the border: `torch.as_tensor(obs, dtype=torch.float32)` on the way in, and "
            "`.detach().cpu().numpy()` on the way out. A flipped image needs `.copy()` first."
        ),
        signatures=(
            shows(
                "Can't call numpy() on {Tensor|Variable} that requires grad",
                "must be Tensor, not {numpy.ndarray|list}",
                "expected Tensor as element # in argument #, but got",
                "expected np.ndarray (got {Tensor|list|int|float|dict|numpy.float|numpy.int}",
                "numpy.ndarray' object has no attribute '{dim|to|cuda|cpu|detach|unsqueeze|float|permute}'",
                "can't convert np.ndarray of type numpy.object",
                "stride in the given numpy array is negative",
                "strides of a given numpy array are negative",
                "for *: 'numpy.ndarray' and 'Tensor'",
                "'Tensor' object has no attribute '{astype|copy}'",
                "The value argument to log_prob must be a Tensor",
                "can't assign a {numpy.ndarray|list} to a torch",
                "received an invalid combination of arguments - got ({numpy.ndarray|axis=|out=NoneType|dtype=NoneType}",
                "must be tuple of Tensors, not",
            ),
        ),
        example=Example("action = policy(obs)", "action = policy(torch.as_tensor(obs, dtype=torch.float32))"),
    ),
    KnownIssue(
        "no-gradient",
        N_("The loss isn't connected to the network"),
        N_(
            "Nothing in the loss has a gradient: it was computed under `no_grad()`, from stored or detached values, "
            "or rebuilt with `torch.tensor(...)`. Or the optimizer was given no parameters."
        ),
        N_(
            "Run the network again inside the update, outside `no_grad()`, and join tensors with `torch.stack`. Keep "
            "layers in attributes or an `nn.ModuleList`, not in a plain list."
        ),
        N_("`loss.requires_grad = True`: the error goes, and nothing learns."),
        signatures=(
            shows(
                "does not require grad and does not have a grad_fn",
                "optimizer got an empty parameter list",
                "can't optimize a non-leaf Tensor",
                "Inference tensors cannot be saved for backward",
                "appears to not have been used in the graph",
                "One of the differentiated Tensors does not require grad",
            ),
        ),
        example=Example("loss = torch.tensor(terms).sum()", "loss = torch.stack(terms).sum()"),
    ),
    KnownIssue(
        "index-out-of-range",
        N_("An index is out of range"),
        N_(
            "An action or a class number is larger than the layer's output, or a probability is NaN. On a GPU this "
            "shows as a device-side assert, often at a later line."
        ),
        N_("Run once on the CPU to see the real line. Then give the last layer `env.action_space.n` outputs."),
        signatures=(
            shows("device-side assert triggered", "is out of bounds for dimension", "index out of range in self"),
        ),
        example=Example("nn.Linear(64, 2)", "nn.Linear(64, env.action_space.n)"),
        leads_to=("cuda-library-failed",),
    ),
    KnownIssue(
        "checkpoint-mismatch",
        N_("The checkpoint doesn't fit this model"),
        N_(
            "It was saved from a network with other layers or sizes, for another version of the task, or with other "
            "versions of Python, NumPy or the library."
        ),
        N_(
            "Build the same network, for the same task id, as when it was saved. For Stable-Baselines3, load with the "
            "versions that saved it, or replace the schedules through `custom_objects`."
        ),
        N_("`strict=False`, which leaves layers untrained without a word."),
        signatures=(
            shows(
                "Error(s) in loading state_dict",
                "loaded state dict {contains a parameter group|has a different number}",
                "{Observation|Action} spaces do not match",
                "Expected state_dict to be dict-like",
                "'collections.OrderedDict' object has no attribute '{eval|to}'",
                "{Missing|Unexpected} key(s) in state_dict",
                "copying a param with shape",
                "Expected Tuple but got String",
                "maximum supported version for reading is",
            ),
            shows("Could not deserialize object", strength="warning"),
            shows("assert callable(value_schedule)"),
            shows(
                "No module named 'numpy._core",
                "is not a known BitGenerator",
                "__{generator|randomstate}_ctor() takes",
                "unsupported pickle protocol",
                "code() argument 13",
                "Can't get attribute '",
                near="load",
                unless="multiprocessing",
                given=STACK,
            ),
        ),
    ),
    KnownIssue(
        "checkpoint-damaged",
        N_("The checkpoint is cut short or isn't one"),
        N_("Saving or downloading it was interrupted, the disk was full, or the file is only a Git LFS pointer."),
        N_("Check the file's size, and fetch or save it again. Save to a temporary name, then rename it."),
        signatures=(
            shows("PytorchStreamReader failed", "PytorchStreamWriter failed", "wasn't a zip-file"),
            shows("invalid load key", "Ran out of input", "pickle data was truncated", near="torch/serialization"),
        ),
    ),
)
