"""`sevens export`: its files, and what it refuses."""

import shutil
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from specimens import SAMPLES, untrained_policy

from sevens import nets
from sevens.agents import Mixture, Policy
from sevens.agents.policy_file import write_policy
from sevens.export import export
from sevens.rules import UserError

PROJECTS = {
    "cpp": ["bot.cpp", "bot.sln", "bot.vcxproj"],
    "java": ["Bot.java"],
    "csharp": ["Bot.cs", "Bot.csproj", "Bot.sln"],
    "python": ["bot.py"],
}


@pytest.fixture
def files(sevens):
    """Two small policy files in the working directory."""
    for seed, name in enumerate(["one.safetensors", "two.safetensors"]):
        write_policy(untrained_policy(hidden=(4,), seed=seed), Path(name))


@pytest.mark.parametrize("lang", PROJECTS)
def test_the_zip_holds_the_entry_and_follows_from_the_policy_alone(sevens, files, lang):
    shutil.copy("one.safetensors", "copy.safetensors")
    for name in ("one", "copy"):
        credits = ["--author", "A. Player", "--website", "https://example.org/?a=1&b=<2>"]
        ran = sevens("export", f"{name}.safetensors", "--lang", lang, "--out", name, *credits)
        assert ran.status == 0 and f"sevens check-bot {name}" in ran.out
    assert Path("one/entry.zip").read_bytes() == Path("copy/entry.zip").read_bytes()
    with zipfile.ZipFile("one/entry.zip") as archive:
        assert set(archive.namelist()) == {*PROJECTS[lang], "README.txt", "bot.toml"}
        for member in archive.infolist():
            assert archive.read(member) == Path("one", member.filename).read_bytes()
            assert member.date_time[0] == 1980
    header = Path("one", PROJECTS[lang][0]).read_text()[:400]
    assert "Author: A. Player\n" in header and "Website: https://example.org/?a=1&b=<2>\n" in header


def test_the_cpp_project_is_for_visual_studio_2012_in_release(tmp_path):
    export(untrained_policy(), "cpp", tmp_path)
    project = ElementTree.parse(tmp_path / "bot.vcxproj")
    solution = (tmp_path / "bot.sln").read_bytes().decode()
    assert project.findtext(".//{*}PlatformToolset") == "v110"
    assert project.find(".//{*}ClCompile[@Include='bot.cpp']") is not None
    assert "# Visual Studio 2012\r\n" in solution
    assert project.findtext(".//{*}ProjectGuid") + ".Release|Win32.Build.0" in solution


def test_the_default_folder_is_a_new_one_under_runs(sevens, files):
    for _ in range(2):
        sevens("export", "one.safetensors")
    assert sorted(map(str, Path("runs").glob("*/bot.cpp"))) == [
        "runs/entry-cpp-2/bot.cpp",
        "runs/entry-cpp/bot.cpp",
    ]


def test_an_earlier_export_is_replaced_and_other_files_are_kept(sevens, files):
    sevens("export", "one.safetensors", "--out", "out")
    first = Path("out/bot.cpp").read_text()
    Path("out/notes.txt").write_text("mine")
    for lang in ("java", "cpp"):
        assert sevens("export", "two.safetensors", "--lang", lang, "--out", "out").status == 0
    assert Path("out/bot.cpp").read_text() != first
    assert Path("out/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("exported", [False, True])
def test_a_users_work_is_replaced_only_by_force(sevens, files, exported):
    Path("out").mkdir()
    if exported:
        sevens("export", "one.safetensors", "--out", "out")
    Path("out/bot.toml").write_text("mine")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    assert sevens("export", "two.safetensors", "--out", "out").refused("bot.toml", "--force")
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before
    assert sevens("export", "two.safetensors", "--out", "out", "--force").status == 0
    assert "g++" in Path("out/bot.toml").read_text()


def test_the_stored_sample_of_a_record_still_vouches_for_its_files(sevens, files):
    shutil.copy(SAMPLES / "exported-v1.json", ".exported.json")
    Path("bot.cpp").write_text("int main() {}\n")
    assert sevens("export", "one.safetensors", "--out", ".").status == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"view": "history"}, "history"),
        ({"opening": "any"}, "opening any"),
        ({"passes": 2}, "passes left"),
        ({"ranks": 10}, "which cards the deck holds"),
    ],
)
def test_a_policy_that_needs_more_than_input_txt_is_refused(sevens, options, cause):
    Policy.from_module(nets.make("mlp", **options)).save("p.safetensors")
    assert sevens("export", "p.safetensors", "--out", "out").refused(cause, "--lang module")
    assert not Path("out").exists()


def test_a_network_too_large_for_a_java_method_is_refused_at_once(tmp_path):
    with pytest.raises(UserError, match="an entry holds 10,000,000"):
        export(untrained_policy("mlp", (3200, 3200)), "java", tmp_path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["smarty"], "not a trained policy"),
        (["champoin"], "Did you mean"),
        (["one.safetensors,sample"], ",greedy"),
        (["one.safetensors", "--lang", "rust"], "csharp"),
        (["one.safetensors", "--out", "two.safetensors"], "a file stands"),
    ],
)
def test_a_mistake_is_one_line(sevens, files, arguments, cause):
    assert sevens("export", *arguments).refused(cause)


@pytest.mark.parametrize("written", [1, 2, 3, 4])
def test_an_export_that_was_stopped_does_not_take_its_files_for_edited(
    sevens, files, monkeypatch, written
):
    replace = Path.replace

    def export_until_stopped(name):
        left = iter(range(written))

        def stopping(path, target):
            if next(left, None) is None:
                raise KeyboardInterrupt
            return replace(path, target)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Path, "replace", stopping)
            export(name, "python", "out")

    export("one.safetensors", "python", "out")
    export_until_stopped("two.safetensors")
    export_until_stopped(SAMPLES / "policy-v1/mlp.safetensors")
    assert sevens("export", "one.safetensors", "--lang", "python", "--out", "out").status == 0
    assert [path.name for path in Path("out").glob(".*")] == [".exported.json"]


def test_a_mixture_is_refused_with_the_reason(tmp_path):
    with pytest.raises(UserError, match="one member for a whole game"):
        export(Mixture(["champion", "swift"]), "module", tmp_path)


def test_only_the_missing_credit_is_asked_for(sevens, files):
    said = sevens("export", "one.safetensors", "--author", "A. Player").out
    assert "--website" in said and "--author" not in said


def test_a_nested_record_vouches_for_nothing(sevens, files):
    Path(".exported.json").write_text("[" * 100_000)
    assert sevens("export", "one.safetensors", "--out", ".").status == 0


def test_python_callers_are_not_advised_to_use_flags(tmp_path):
    (tmp_path / "bot.py").write_text("mine")
    for name, cure in [("champion", "force=True"), ("champion-history", "lang='module'")]:
        with pytest.raises(UserError, match=cure):
            export(name, "python", tmp_path)


def test_a_graph_that_differs_from_its_module_is_not_exported(tmp_path):
    policy = untrained_policy("mlp", (8,))
    policy.module.module.register_forward_hook(lambda module, inputs, logits: -logits)
    with pytest.raises(UserError, match="does not score as its torch module"):
        export(policy, "cpp", tmp_path)
