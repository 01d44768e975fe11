"""Machines and package sources to plan for."""

from rlsetup.model.machine import Gpu, Machine

K80 = Gpu("Tesla K80", (3, 7))
GT_710 = Gpu("GeForce GT 710", (3, 5))
GTX_1080 = Gpu("GeForce GTX 1080", (6, 1))
RTX_3060 = Gpu("GeForce RTX 3060", (8, 6))
H100 = Gpu("H100", (9, 0))
RTX_5070 = Gpu("GeForce RTX 5070", (12, 0))


def machine(*gpus, driver="552.22", python="3.11", os="windows", arch="x86_64", **facts):
    state = "no-gpu" if not gpus else "ok" if driver else "no-driver"
    return Machine(os, arch, python, **{"driver_state": state, **facts}, driver=driver if gpus else None, gpus=gpus)


class Shelf:
    """Offers from lists. A tagged version is in its variant's folder, unless it is among the `local` torch wheels."""

    def __init__(self, *torch, local=(), error=None, **others):
        self.stock = {
            "torch": torch,
            "torchrl": ["0.8.1", "0.10.1", "0.13.3", "0.14.1", "0.15.0"],
            "tensordict": ["0.8.3", "0.10.0", "0.13.0", "0.14.3", "0.15.7"],
            "mujoco": ["3.3.7", "3.17.0", "4.2.0"],
            "gymnasium": ["0.29.1", "1.0.0", "1.4.0"],
            "glfw": ["2.11.1"],
            **others,
        }
        self.local, self.error, self.asked = local, error, []

    def versions(self, project, variant=None):
        self.asked.append((project, variant))
        found = [text for text in self.stock.get(project, ()) if text.partition("+")[2] in ("", variant)]
        return [*found, *self.local] if project == "torch" else found

    def size(self, project, version):
        return 912_000_000

    def torch_index_error(self, variant="cpu"):
        return self.error
