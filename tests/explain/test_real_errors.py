"""The signatures against the messages that the real packages print."""

import json
from pathlib import Path

import pytest

from rlsetup.explain import explainer

MISTAKES = [
    ("gym-step-api", "obs, reward, done, info = env.step(action)"),
    ("gym-reset-api", "torch.from_numpy(env.reset())"),
    ("gym-reset-api", "torch.tensor(env.reset())"),
    ("gym-reset-api", "np.array(env.reset())"),
    ("gym-reset-api", "env.seed(0)"),
    ("gym-reset-api", "state = env.reset()\nnet(state)"),
    ("gym-reset-api", "state = env.reset()\nstate.reshape(1, -1)"),
    ("gym-reset-api", "state = env.reset()\ntorch.FloatTensor([state])"),
    ("gym-reset-api", "state = gym.make('FrozenLake-v1').reset()\nnp.zeros((16, 4))[state, :]"),
    ("render-mode-missing", "env.render()"),
    ("render-mode-missing", "env.render(mode='human')"),
    ("render-mode-missing", "gym.wrappers.RecordVideo(env, 'videos')"),
    ("env-not-found", "gym.make('Hoper-v5')"),
    ("env-not-found", "gym.make('Hopper-v9')"),
    ("env-not-found", "gym.make('ALE/Pong-v5')"),
    ("env-not-found", "gym.make('LunarLander-v2')"),
    ("mujoco-py-legacy", "gym.make('Ant-v3')"),
    ("box2d-build", "gym.make('BipedalWalker-v3')"),
    ("extra-missing", "pole = gym.make('CartPole-v1', render_mode='rgb_array'); pole.reset(); pole.render()"),
    ("wrapper-attribute", "env.data.qpos"),
    ("wrapper-attribute", "from gymnasium.wrappers import FrameStack"),
    ("vector-autoreset", "gym.make_vec('CartPole-v1', 2).reset()[1]['final_observation']"),
    ("reset-needed", "gym.make('CartPole-v1').step(0)"),
    ("space-mismatch", "env.step(np.zeros(3))"),
    ("space-mismatch", "pole = gym.make('CartPole-v1'); pole.reset(); pole.step(0.5)"),
    ("space-unsupported", "env.action_space.n"),
    ("mujoco-model-path", "mujoco.MjModel.from_xml_path('absent.xml')"),
    ("mujoco-model-path", "gym.make('Ant-v5', xml_file='./absent.xml')"),
    ("mujoco-api-changed", "env.unwrapped.data.solver_iter"),
    ("mujoco-api-changed", "mujoco.MjModel.from_xml_string('<mujoco><option collision=\"all\"/></mujoco>')"),
    (
        "mujoco-model-invalid",
        "mujoco.MjModel.from_xml_string('<mujoco><worldbody><body><joint/></body></worldbody></mujoco>')",
    ),
    ("mujoco-model-invalid", "env.unwrapped.model.body('hand')"),
    ("framebuffer-too-small", "mujoco.Renderer(env.unwrapped.model, 2000, 3000)"),
    ("torch-cpu-build", "x.cuda()"),
    ("device-mismatch", "x + x.to('meta')"),
    ("dtype-mismatch", "net(torch.from_numpy(env.reset()[0]))"),
    ("dtype-mismatch", "x.gather(1, torch.zeros(3, 1))"),
    ("dtype-mismatch", "x @ x.double().T"),
    ("dtype-mismatch", "1 - (x > 0)"),
    ("backward-twice", "loss = net(x).sum(); loss.backward(); loss.backward()"),
    (
        "inplace-modified",
        "loss = net(x).sum(); loss.backward(retain_graph=True); torch.optim.SGD(net.parameters(), 1).step()\n"
        "loss.backward()",
    ),
    ("nan-policy", "torch.distributions.Normal(x * torch.nan, 1)"),
    ("nan-policy", "torch.distributions.Categorical(x * torch.nan)"),
    ("nan-policy", "torch.multinomial(x * torch.nan, 1)"),
    ("loss-broadcast", "F.mse_loss(net(x), torch.ones(3))"),
    ("shape-mismatch", "net(torch.ones(3, 5))"),
    ("shape-mismatch", "F.mse_loss(x, torch.ones(3))"),
    ("shape-mismatch", "torch.cat([x, torch.ones(3)], 1)"),
    ("shape-mismatch", "net(x).item()"),
    ("shape-mismatch", "x.gather(1, torch.zeros(3).long())"),
    ("tensor-conversion", "net(x).numpy()"),
    ("tensor-conversion", "net(env.reset()[0])"),
    ("no-gradient", "net(x).detach().sum().backward()"),
    ("index-out-of-range", "x.gather(1, torch.full((3, 1), 7))"),
    ("checkpoint-mismatch", "net.load_state_dict(nn.Linear(2, 2).state_dict())"),
    ("checkpoint-damaged", "torch.save(x, 'x.pt'); torch.load(io.BytesIO(open('x.pt', 'rb').read()[:300]))"),
    ("weights-only-load", "torch.save(np.float64(1), 'mean.pt'); torch.load('mean.pt')"),
    ("numpy-alias", "np.zeros(1, dtype=np.float)  # for torch"),
    ("torchrl-renamed-api", "from torchrl.collectors import SyncDataCollector"),
    ("torchrl-renamed-api", "from torchrl.data import BoundedTensorSpec"),
    ("torchrl-renamed-api", "from torchrl.modules import NormalParamWrapper; NormalParamWrapper(net)"),
    ("tensordict-key", "from tensordict import TensorDict; TensorDict({'a': x})['advantage']"),
    ("rllib-action-dist", "torch.distributions.Deterministic(x)"),
    (None, "net.fit(x)"),
    (None, "a, b, c, d = env.observation_space.sample().tolist() + [0]"),
    (None, "torch.tensor([np.zeros(2), np.zeros(2)]); gym.make('Hopper-v4'); {}['learning_rate']"),
]


@pytest.mark.slow
def test_real_messages_get_the_right_first_answer(linux):
    program = Path(__file__).with_name("real_mistakes.py")
    run = linux.run(linux.stack().python, program, input=json.dumps([code for _id, code in MISTAKES])).succeeded()
    outputs = json.loads(run.out.splitlines()[-1])
    answers = [next((match.id for match in explainer.explain(output).matches), None) for output in outputs]
    wrong = [
        f"{code}: {answer}, not {expected}\n{output[-400:]}"
        for (expected, code), answer, output in zip(MISTAKES, answers, outputs, strict=True)
        if answer != expected or not output
    ]
    assert not wrong, "\n".join(wrong)
