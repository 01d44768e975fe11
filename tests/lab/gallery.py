"""The steps that every fault in the gallery goes through: diagnose it, repair it, and take the repair back."""

from dataclasses import dataclass, field

from tests.lab import cache
from tests.lab.environments import Environment
from tests.lab.snapshots import snapshot

SIMULATE = "import gymnasium; task = gymnasium.make('InvertedPendulum-v5'); task.reset(); task.step([0.0])"
RENDER = """
import gymnasium
task = gymnasium.make("InvertedPendulum-v5", render_mode="rgb_array")
task.reset()
assert task.render().max() > 50
"""
LEARN = "import torch; torch.ones(2, requires_grad=True).sum().backward()"

_SIMULATOR = ["mujoco==4.2.0", "gymnasium[mujoco]==1.4.0", "glfw==2.11.1", "numpy==2.4.6"]


def simulator(host, name="env"):
    """An environment with MuJoCo and Gymnasium but no torch, which is several times quicker to examine."""

    def make(folder):
        Environment.create(host, folder).install(*_SIMULATOR, dependencies=True).run(SIMULATE).succeeded()

    root = cache.made_once(f"{host.name}-simulator", make, _SIMULATOR, host.python())
    return Environment.at(host, root).copy_to(host.folder / name)


@dataclass
class Exhibit:
    """A broken environment, the user's script that it stops, and the variables that everything runs with."""

    environment: Environment
    script: str
    variables: dict = field(default_factory=dict)

    def is_diagnosed(self, id, *culprits, status="fail", remedy=True):
        """The doctor gives this id, once, and names each culprit. A fault that stops no training is a warning."""
        self.finding = self._named(self._rlsetup("doctor"), id, culprits, status)
        assert self.finding["repairable"] is remedy
        return self

    def is_repaired(self, id, *culprits, status="fail"):
        """`fix` makes the unchanged script run, and `--undo` brings back every file and the same diagnosis."""
        broken = snapshot(self.environment.root, by_content=False)
        assert self._script().status != 0

        fixed = self._rlsetup("fix", id, "--yes").succeeded()
        assert [(action["id"], action["outcome"]) for action in fixed.json["actions"]] == [(id, "repaired")]
        self._script().succeeded()

        self._named(self._rlsetup("fix", "--undo", "--yes").succeeded(), id, culprits, status)
        assert snapshot(self.environment.root, by_content=False) == broken

    def _rlsetup(self, *arguments):
        host, root = self.environment.host, self.environment.root
        return host.rlsetup(*arguments, "--json", "--python", root, env=self.variables)

    def _script(self):
        host = self.environment.host
        (host.folder / "train.py").write_text(self.script, "utf-8")
        return host.run(self.environment.python, "train.py", env=self.variables)

    @staticmethod
    def _named(result, id, culprits, status):
        """One root cause gives one failure. The simulator's lack of torch is a second cause."""
        findings = [finding for finding in result.json["findings"] if finding["id"] != "torch-missing"]
        matching = [finding for finding in findings if finding["id"] == id]
        assert [finding["status"] for finding in matching] == [status], result
        assert [finding for finding in findings if finding["status"] == "fail" and finding["id"] != id] == [], result
        said = "\n".join([matching[0]["summary"], *matching[0]["evidence"]])
        assert [culprit for culprit in culprits if culprit not in said] == [], said
        return matching[0]
