"""Modules, batches and files that training code handles wrongly."""

from rlsetup.known_issues.contexts import RL, STACK
from rlsetup.known_issues.model import Example, KnownIssue, shows
from rlsetup.system.language import N_

KINDS = (
    KnownIssue(
        "module-incomplete",
        N_("A network isn't fully set up"),
        N_(
            "Its class skips `super().__init__()` or has no `forward`, a parameter was replaced by a plain tensor, or "
            "a lazy layer hasn't seen any data yet."
        ),
        N_(
            "Call `super().__init__()` first, and check the spelling and indentation of `forward`. Move the whole "
            "module with `.to(device)`, not one parameter. Pass one batch through lazy layers before you use them."
        ),
        signatures=(
            shows(
                "before Module.__init__() call",
                "is missing the required 'forward' function",
                "(torch.nn.Parameter or None expected)",
                "Attempted to use an uninitialized parameter",
                "is not a Module subclass",
            ),
            shows("NotImplementedError", on="_forward_unimplemented"),
            shows("object has no attribute '_{modules|parameters|backward_hooks}'", near="torch/nn/modules"),
        ),
        example=Example(
            "class Actor(nn.Module):\n    def __init__(self):\n        self.head = nn.Linear(4, 2)",
            "class Actor(nn.Module):\n    def __init__(self):\n        super().__init__()\n"
            "        self.head = nn.Linear(4, 2)",
        ),
    ),
    KnownIssue(
        "graph-attached",
        N_("A stored tensor still carries its graph"),
        N_("A network's result can't be copied, sent to a worker or used as a constant while it needs a gradient."),
        N_("Collect data under `torch.no_grad()`, or `detach()` what you store."),
        signatures=(
            shows(
                "(graph leaves) support the deepcopy protocol",
                "refusing to serialize non-leaf tensor",
                "RuntimeError: tensordict * requires grad",
                "can only change requires_grad flags of leaf variables",
            ),
        ),
        example=Example("buffer.append(policy(obs))", "buffer.append(policy(obs).detach())"),
    ),
    KnownIssue(
        "batch-empty",
        N_("The update started with too little data"),
        N_("The buffer is empty or smaller than a batch, or a filter left nothing to stack."),
        N_("Collect at least one batch before the first update, and clear the buffer only after the last epoch."),
        signatures=(
            shows(
                "expects a non-empty TensorList",
                "expected a non-empty list of Tensors",
                "sample from an empty storage",
                "Unable to sample before the end of the first episode",
            ),
            shows(
                "Sample larger than population",
                "Cannot take a larger sample than population",
                "need at least one array to {stack|concatenate}",
                on="buffer|memory|batch",
                given=f"{STACK}|replay|agent",
            ),
        ),
        example=Example(
            "update(buffer.sample(batch_size))", "if len(buffer) >= batch_size:\n    update(buffer.sample(batch_size))"
        ),
    ),
    KnownIssue(
        "checkpoint-path",
        N_("The checkpoint's file or folder doesn't exist"),
        N_(
            "A relative path starts from the working folder, which may not be the script's. `torch.save` makes no "
            "folders, and there is nothing to load before a run has saved."
        ),
        N_("Build the path from `__file__`, and create the folder before you save."),
        signatures=(
            shows("RuntimeError: Parent directory * does not exist", "No such file or directory: '*.zip.zip'"),
            shows("No such file or directory", on="torch/serialization.py|common/save_util.py"),
        ),
        example=Example(
            'torch.save(weights, "models/actor.pt")',
            'folder = Path(__file__).parent / "models"\nfolder.mkdir(exist_ok=True)\n'
            'torch.save(weights, folder / "actor.pt")',
        ),
    ),
    KnownIssue(
        "text-encoding",
        N_("A file was read in Windows' code page"),
        N_("Unless it is told otherwise, Python on Windows reads text as GBK or cp1252, and this file is UTF-8."),
        N_('Pass `encoding="utf-8"` to `open`. If the line is in a package, set PYTHONUTF8=1.'),
        signatures=(shows("'{gbk|charmap|cp932|cp949|cp950}' codec can't decode", near=f"{RL}|packages/torch/"),),
        example=Example('open("arm.xml")', 'open("arm.xml", encoding="utf-8")'),
    ),
)
