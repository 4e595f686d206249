import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from study.core.errors import UserError
from study.members.kinds import load_member
from study.members.sparse.fast_text import FastText, FastTextFamily


@pytest.mark.parametrize(
    ("system", "machine", "python", "has_wheel"),
    [
        ("linux", "x86_64", "3.11", True),
        ("linux", "aarch64", "3.15", True),
        ("darwin", "arm64", "3.13", True),
        ("win32", "AMD64", "3.12", True),
        ("win32", "ARM64", "3.12", False),
        ("linux", "ppc64le", "3.11", False),
        ("freebsd14", "amd64", "3.11", False),
        ("linux", "x86_64", "3.16", False),
    ],
)
def test_the_library_is_installed_only_where_it_has_a_wheel(system, machine, python, has_wheel):
    project = tomllib.loads((Path(__file__).parents[4] / "pyproject.toml").read_text())["project"]
    [marker] = [Requirement(line).marker for line in project["dependencies"] if "fasttext" in line]
    platform = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    assert marker.evaluate(platform) == has_wheel


def test_without_the_library_a_family_and_a_saved_member_say_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "fasttext", None)
    (tmp_path / "member.json").write_text('{"classes": 2, "family": {"kind": "fasttext"}}')
    with pytest.raises(UserError, match="pip install fasttext-community"):
        FastText.profile(FastTextFamily(kind="fasttext"), ["a post"])
    with pytest.raises(UserError, match="pip install fasttext-community"):
        load_member(tmp_path)
