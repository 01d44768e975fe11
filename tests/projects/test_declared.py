"""What each kind of file declares."""

import codecs

import pytest

from rlsetup.projects import reading
from rlsetup.projects.declared.model import MOST_LINES, Role
from rlsetup.system.errors import BadInput
from tests.lab.projects import write


def declared(folder, files, *roles):
    lines = reading.read(write(folder, {"train.py": "", **files})).declarations.lines
    return [str(line.requirement) for line in lines if line.role in (roles or [Role.REQUIRED])]


@pytest.mark.parametrize(
    "line, requirement",
    [
        ("gym[atari] == 0.21.0  # 旧版本", "gym[atari]==0.21.0"),
        ("numpy==1.19.2 \\\n  --hash=sha256:ab \\\n  --hash=sha256:cd", "numpy==1.19.2"),
        ("numpy=1.19", "numpy==1.19.*"),
        ("tqdm=4.62.3=pypi_0", "tqdm==4.62.3"),
        ("certifi @ file:///croot/certifi_1671487769961/work/certifi", "certifi"),
        ("git+git://github.com/a/b_c.git", "b_c @ git+https://github.com/a/b_c.git"),
        ("git+https://github.com/a/b.git@feature/x", "b @ git+https://github.com/a/b.git@feature/x"),
        ("-e git+git@github.com:a/b.git@v1#egg=c", "c @ git+https://github.com/a/b.git@v1#egg=c"),
        ("https://example.org/a/b/archive/main.zip", "b @ https://example.org/a/b/archive/main.zip"),
        ("pytest-env==1.0", "pytest-env==1.0"),
        ('uvloop; sys_platform != "win32"', 'uvloop; sys_platform != "win32"'),
    ],
)
def test_a_line_of_a_requirements_file(tmp_path, line, requirement):
    assert declared(tmp_path, {"requirements.txt": line}) == [requirement]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "gbk"])
def test_a_file_as_windows_saves_it(tmp_path, encoding):
    text = "# 强化学习实验所需要的依赖\r\ngym==0.21.0\r\ntorch\r\n"
    assert declared(tmp_path, {"requirements.txt": text.encode(encoding)}) == ["gym==0.21.0", "torch"]


def test_includes_and_constraints_are_followed_once(tmp_path):
    files = {"requirements.txt": "-r more/base.txt\n-c limits.txt", "more/base.txt": "gym\n-r ../requirements.txt"}
    assert declared(tmp_path, files | {"limits.txt": "numpy<2"}) == ["gym"]
    assert declared(tmp_path, {}, Role.LIMIT) == ["numpy<2"]


@pytest.mark.parametrize(
    "name, text",
    [
        ("pyproject.toml", '[project]\nname = "x"\ndependencies = ["gym>=0.21,<0.22", "tqdm"]'),
        ("pyproject.toml", '[tool.poetry.dependencies]\npython = "^3.8"\ngym = "^0.21"\ntqdm = {version = "*"}'),
        ("setup.cfg", "[options]\ninstall_requires =\n  gym>=0.21,<0.22\n  tqdm"),
        ("setup.py", "base = ['gym>=0.21,<0.22']\nsetuptools.setup(name='x', install_requires=base + ['tqdm'])"),
        ("docker/environment.yaml", "dependencies:\n- python=3.8\n- pip:\n  - gym>=0.21,<0.22\n  - tqdm"),
        ("requirements/base.txt", "gym>=0.21,<0.22\ntqdm"),
        ("train.py", '# /// script\n# dependencies = ["gym>=0.21,<0.22", "tqdm"]\n# ///\n'),
    ],
)
def test_each_format_says_the_same(tmp_path, name, text):
    assert declared(tmp_path, {name: codecs.BOM_UTF8 + text.encode()}) == ["gym<0.22,>=0.21", "tqdm"]


def test_condas_channels_and_builds_are_dropped(tmp_path):
    text = "dependencies: [pytorch::pytorch=1.8.1=py3.8_cuda11.1_0, numpy=1.19, scipy 1.5.2 py38h0, 'pandas>=1.1']"
    expected = ["pytorch==1.8.1", "numpy==1.19.*", "scipy==1.5.2", "pandas>=1.1"]
    assert declared(tmp_path, {"environment.yml": text}, Role.CONDA) == expected


def test_a_build_of_digits_is_no_part_of_the_version(tmp_path):
    text = "dependencies: [_libgcc_mutex=0.1=main, mkl=2020.1=217, openssl=1.0.2u=h7b6447c_0]"
    expected = ["libgcc_mutex==0.1.*", "mkl==2020.1.*", "openssl==1.0.2"]
    assert declared(tmp_path, {"environment.yml": text}, Role.CONDA) == expected


def test_a_lock_keeps_the_markers_of_its_alternatives(tmp_path):
    lock = """[[package]]\nname = "six"\nversion = "1.0"\nmarkers = 'python_version < "3.9"'"""
    assert declared(tmp_path, {"poetry.lock": lock}, Role.LOCKED) == ['six==1.0; python_version < "3.9"']


def test_of_several_lists_one_is_the_projects(tmp_path):
    files = {"requirements-dev.txt": "black", "requirements.txt": "gym", "requirements-jax.txt": "jax"}
    assert declared(tmp_path, files) == ["gym"]


@pytest.mark.parametrize(
    "prose, stated",
    [
        ("Trained with [PyTorch 1.2](https://x) and Python 3.7.", ["torch==1.2.*", "python==3.7.*"]),
        ("若遇到报错，请尝试pip install gym==0.18.3安装此版本", ["gym==0.18.3"]),
        ("| numpy | 1.19.4 |\n- Python 3.6+", ["numpy==1.19.4", "python>=3.6"]),
        ("MuJoCo 1.50, Hopper 3.5, gym CartPole-v1", []),
    ],
)
def test_a_readme_states_versions_and_installs_nothing(tmp_path, prose, stated):
    assert list(dict.fromkeys(declared(tmp_path, {"README.md": prose}, Role.OPTIONAL))) == stated
    assert declared(tmp_path, {}) == []


def test_a_projects_file_cannot_send_a_variable_to_a_server(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    write(tmp_path, {"train.py": "", "requirements.txt": "--extra-index-url https://example.org/${TOKEN}\ngym"})
    found = reading.read(tmp_path).declarations
    assert not found.indexes and "example.org" in found.unread[0].name


@pytest.mark.parametrize(
    "name, text, said",
    [
        ("pyproject.toml", "[project", "not valid"),
        ("pyproject.toml", "project = 3", "not valid"),
        ("environment.yml", "dependencies: [", "not valid"),
        ("requirements.txt", "-r gone.txt", "no file"),
        ("requirements.txt", "gym\n" * (MOST_LINES + 1), "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_is_named(tmp_path, name, text, said):
    with pytest.raises(BadInput, match=said):
        declared(tmp_path, {name: text})


def test_a_bad_line_stops_only_a_file_that_the_user_names(tmp_path):
    assert declared(tmp_path, {"requirements.txt": "gym\nand so on"}) == ["gym"]
    with pytest.raises(BadInput, match="no requirement"):
        reading.read(None, [tmp_path / "requirements.txt"])
