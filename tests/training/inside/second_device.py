"""Runs in a real stack: both trainers on an emulated accelerator.

Unlike `meta`, it has data. Like a GPU, it refuses CPU tensors among its own, and `.numpy()`. It has no streams or AMP,
and, like an Arc A, no float64.
"""

import tempfile
from pathlib import Path

import torch
import torchrl.collectors
from torch.utils import _pytree, backend_registration
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing

from .runner import PPO, Package

backend_registration._setup_privateuseone_for_python_backend("emulated")
torch.emulated.synchronize = lambda device=None: None
DEVICE, CPU = torch.device("emulated", 0), torch.device("cpu")
_aten = torch.ops.aten
# A GPU takes CPU tensors here too.
_MAY_MIX = (_aten.copy_.default, _aten.index.Tensor, _aten.index_put_.default, _aten._index_put_impl_.default)


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, content):
        layout = {"strides": content.stride(), "storage_offset": content.storage_offset(), "dtype": content.dtype}
        tensor = torch.Tensor._make_wrapper_subclass(cls, content.shape, device=DEVICE, **layout)
        tensor.content = content
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return _compute(operation, args, kwargs or {})

    def __deepcopy__(self, memo):
        copy = self.detach().clone().requires_grad_(self.requires_grad)
        return memo.setdefault(id(self), torch.nn.Parameter(copy) if isinstance(self, torch.nn.Parameter) else copy)

    def tolist(self):
        return self.content.tolist()


class Emulation(TorchDispatchMode):
    """Sees the operations that make a tensor on the device out of none."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return _compute(operation, args, kwargs or {})


def _compute(operation, args, kwargs):
    tensors = [leaf for leaf in _pytree.tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    on_device = any(isinstance(tensor, OnDevice) for tensor in tensors)
    if on_device and operation not in _MAY_MIX and any(tensor.device == CPU and tensor.ndim for tensor in tensors):
        raise RuntimeError(f"Expected all tensors to be on the same device: {operation}")
    goes_there = kwargs["device"].type == DEVICE.type if kwargs.get("device") else on_device
    if not (on_device or goes_there):
        return operation(*args, **kwargs)
    plain, options = _pytree.tree_map_only(OnDevice, lambda tensor: tensor.content, (args, kwargs))
    result = operation(*plain, **({**options, "device": CPU} if options.get("device") else options))
    if not goes_there or (operation in _MAY_MIX and not isinstance(args[0], OnDevice)):
        return result
    if any(getattr(leaf, "dtype", None) == torch.float64 for leaf in _pytree.tree_leaves(result)):
        raise RuntimeError(f"Required aspect fp64 is not supported on the device: {operation}")
    wrapped = _pytree.tree_map_only(torch.Tensor, OnDevice, result)
    return return_and_correct_aliasing(operation, args, kwargs, wrapped) if on_device else wrapped


def _through_the_cpu(make):
    """These two build their tensor below the reach of a dispatch mode."""

    def made(data, dtype=None, device=None, **options):
        if device is None or torch.device(device).type != DEVICE.type:
            return make(data, dtype=dtype, device=device, **options)
        return (data if isinstance(data, torch.Tensor) else make(data, **options)).to(device, dtype)

    return made


def _refuses(action):
    try:
        action()
    except (RuntimeError, TypeError):
        return True
    return False


def main(request, emit):
    torch.set_num_threads(1)
    torch.tensor, torch.as_tensor = _through_the_cpu(torch.tensor), _through_the_cpu(torch.as_tensor)
    torchrl.collectors.Collector._get_sync_fn = lambda self, device: lambda: None  # It knows only real devices.
    ppo = Package("sound_ppo", PPO)
    pytorch = Package("sound_checks", PPO.with_name("checks")).pytorch
    with Emulation(), tempfile.TemporaryDirectory() as folder:
        there = torch.ones(2, device=DEVICE)
        assert _refuses(lambda: there + torch.ones(2)) and _refuses(there.numpy)
        for layer in (torch.nn.Conv2d(8, 8, 3), torch.nn.BatchNorm2d(8)):  # It lacks the fused recurrent cells.
            assert pytorch._layer_error(layer, torch.randn(4, 8, 6, 6), DEVICE) < 1e-4
        assert ppo.proof.difference_from_cpu(DEVICE) < 1e-4
        for backend in (ppo.backend.TorchBackend, ppo.torchrl_backend.TorchRLBackend):
            for task in ("InvertedPendulum", "CartPole"):
                small = {"task": task, "num_envs": 2, "rollout_steps": 8, "epochs": 1, "max_steps": 32}
                trainer = ppo.trainer.Trainer(ppo.settings.Settings().changed(small), DEVICE, backend)
                updates = [metrics.eval_return is not None for metrics in trainer.run()]
                ppo.checkpoint.save(trainer, Path(folder, "agent.pt"))
                steps = ppo.checkpoint.load(Path(folder, "agent.pt"))[1]["env_steps"]
                emit("trained", updates=updates, saved_steps=steps, **ppo.proof.placement(trainer))
