import pytest

from rlsetup.model.findings import Finding
from rlsetup.workflows.report import markdown, privacy
from rlsetup.workflows.report.markdown import Contents
from tests.lab.hosts import CHINESE

VARIABLES = {
    "USERPROFILE": "D:\\profiles\\qlin",
    "USERNAME": "qlin",
    "COMPUTERNAME": "LAB-PC7",
    "DISPLAY": "desk9.example:0",
    "WANDB_API_KEY": "0123abcd4567",
    "PIP_INDEX_URL": "https://ci:p%40ss-word@index.example.org/simple",
}


@pytest.fixture
def clean():
    return privacy.this_computer(VARIABLES).remove_from


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("d:/Profiles/QLin/rl", "~/rl"),
        ("'D:\\\\profiles\\\\qlin\\\\rl'", "'~\\\\rl'"),
        ("C:\\Users\\王 小明\\rl\\a.py", "~\\rl\\a.py"),
        ("/mnt/c/Users/other/rl; /home/third", "~/rl; ~"),
        ("qlin_runs on lab-pc7", "<user>_runs on <host>"),
        (
            "D:\\Acme Merger\\.venv\\Scripts\\python.exe fails",
            "D:\\<11 chars, spaces>\\.venv\\Scripts\\python.exe fails",
        ),
        ("在D:\\论文\\gym.py里", "在D:\\<2 chars, non-ASCII>\\<7 chars, non-ASCII>"),
        ('File "/srv2/thesis/gym.py", line 1', 'File "/<4 chars>/<6 chars>/gym.py", line 1'),
        ("'E:\\\\O''Neil, J\\\\my work' is", "'E:\\\\<10 chars, spaces>\\\\<7 chars, spaces>' is"),
        ("~/thesis/lib/site-packages/scipy/_lib/a.py", "~/<6 chars>/lib/site-packages/scipy/_lib/a.py"),
        ("cd ..\\thesis; thesis\\.venv\\x.exe", "cd ..\\<6 chars>; <6 chars>\\.venv\\x.exe"),
        ("/opt/thesis:/opt/merger", "/opt/<6 chars>:/opt/<6 chars>"),
        ("C:\\thesis or D:\\merger", "C:\\<9 chars, spaces> D:\\<6 chars>"),
        ("\\\\files01\\grants\\rl", "\\\\<host>\\<6 chars>\\rl"),
        ("file:///C:/my%20thesis/a.whl", "file:///C:/<11 chars>/a.whl"),
        ("index.example.org/t/abc/simple", "<host>"),
        ("\\\\files01\\share\\rl", "\\\\<host>\\share\\rl"),
        ("~\\OneDrive - Some College\\rl", "~\\OneDrive\\rl"),
        ("https://me:a/b@c@index.example.org/t/abc/simple", "https://<host>"),
        ("https://download.pytorch.org/whl/cu126?sig=abc", "https://download.pytorch.org/whl/cu126"),
        ("https://pytorch.org.example.org/x", "https://<host>"),
        ("proxy me:pw@10.1.2.3:8080", "proxy <host>:8080"),
        ("Pool(host='index.example.org')", "Pool(host='<host>')"),
        ("key 0123abcd4567, password p@ss-word", "key <secret>, password <secret>"),
        ("MY_TOKEN=abc hf_" + "x" * 30, "MY_TOKEN=<secret> <secret>"),
        ("Authorization: Bearer abc.def.ghi", "Authorization: Bearer <secret>"),
        ("PATH=C:\\Users\\Two Words;C:\\rl", "PATH=~;C:\\rl"),
        ("in /mnt/c/Users/Two Words", "in ~"),
        ("'C:\\Users\\A O''B\\rl'", "'~\\rl'"),
        ("'\\\\\\\\files01.example\\\\share'", "'\\\\<host>\\\\share'"),
        ("\\\\?\\UNC\\files01\\share", "\\\\<host>\\share"),
        ("file://files01/share and file:///C:/rl", "file://<host> and file:///C:/rl"),
        ("https://github.com/someone/thesis", "https://<host>"),
        ("Failed to open display desk9.example:0", "Failed to open display <host>:0"),
        ("write to someone@example.org", "write to <email>"),
    ],
)
def test_what_is_removed(clean, text, cleaned):
    assert clean(text) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "torch 2.14.1+cu126",
        "msvcp140.dll 14.40.33810.0, Windows 10.0.19045.1",
        "C:\\rl\\torch\\lib",
        "https://github.com/pytorch/rl",
        "?init@c10@@YAXXZ",
        "EGL and/or OSMesa, 3/4 done",
        "C:\\Windows\\System32\\msvcp140.dll is too old",
    ],
)
def test_what_a_report_needs_stays(clean, text):
    assert clean(text) == text


def test_a_folder_that_exists_is_told_from_the_sentence_and_hidden_when_alone(tmp_path):
    (folder := tmp_path / "Acme, Inc. deal").mkdir()
    clean = privacy.this_computer(VARIABLES, [folder]).remove_from
    assert clean(f"{folder} is first on the path").endswith("<15 chars, spaces> is first on the path")
    assert clean("conda activate 'Acme, Inc. deal'") == "conda activate '<15 chars, spaces>'"


def test_no_value_escapes_cleaning_or_its_code_block(clean):
    text = "qlin\n```\n# heading"
    finding = Finding("dll-missing", "torch", "fail", text, (text,), text, (("cd", "qlin"),), details=text)
    report = markdown.render(Contents({"a": "qlin|`x`"}, {"b": "qlin"}, {"c": "qlin"}, (finding,)), clean)
    assert "qlin" not in report
    assert "| a | `<user>\\|'x'` |" in report
    assert report.count("````text\n") == 3


@pytest.mark.slow
def test_the_report_of_an_empty_environment_in_a_home_folder(host):
    home = host.folder / f"qlin {CHINESE}"
    environment = host.venv(f"{home.name}/Acme merger/env")
    metadata = environment.site_packages / "numpy-1.26.4.dist-info"
    metadata.mkdir()
    variables = {"PIP_INDEX_URL": VARIABLES["PIP_INDEX_URL"], "PYTHONPATH": home / "my thesis"}
    # Wine sets the profile's variables itself, so they are changed from inside.
    prelude = f"import os; os.environ['USERPROFILE'] = {host.path(home)!r}"
    result = host.run(*host.rlsetup_argv(prelude), "report", "--python", environment.root, env=variables).succeeded()
    assert result.out.startswith("## rlsetup report")
    assert "| numpy | `1.26.4` |" in result.out and "`torch-missing` (fail)" in result.out
    assert not any(
        private in result.text for private in ("qlin", CHINESE, "ss-word", "example.org", "Acme", "merger", "thesis")
    )
    assert "<11 chars, spaces>" in result.out


def test_output_goes_to_a_file_in_a_folder_that_exists(cli, native, tmp_path):
    assert cli("report", "--output", "absent/report.md").status == 2
    assert cli("report", "--python", native.venv().root, "-o", "report.md").succeeded().out == ""
    assert "### Findings" in (tmp_path / "report.md").read_text("utf-8")
