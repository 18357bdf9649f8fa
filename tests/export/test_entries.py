"""`sevens export`: its files, and what it refuses."""

import shutil
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from specimens import SAMPLES, untrained_policy

from sevens.agents.policy_file import write_policy
from sevens.export import export
from sevens.rules import Options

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


@pytest.mark.parametrize("lang", PROJECTS)
@pytest.mark.parametrize(
    ("options", "cause"), [({"view": "history"}, "--view contest"), ({"opening": "any"}, "'any'")]
)
def test_a_policy_that_needs_more_than_input_txt_is_refused(sevens, lang, options, cause):
    write_policy(untrained_policy(options=Options(**options)), Path("p.safetensors"))
    assert sevens("export", "p.safetensors", "--lang", lang, "--out", "out").refused(cause)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["smarty"], "not a trained policy"),
        (["champoin"], "Did you mean"),
        (["one.safetensors,sample"], "greedily"),
        (["one.safetensors", "--lang", "rust"], "csharp"),
        (["one.safetensors", "--out", "two.safetensors"], "a file stands"),
    ],
)
def test_a_mistake_is_one_line(sevens, files, arguments, cause):
    assert sevens("export", *arguments).refused(cause)
