"""The lock of the layer's libraries, and what the package says of itself."""

import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from sontra.cli.deploy import deploy_command
from sontra.errors import SontraError
from sontra_infra.assets import ROOT
from sontra_infra.lock import LOCK, MACHINES, MEANING_LOCK, PYTHONS, lock_text, pins_for, wanted, wanted_for_meaning

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


@pytest.mark.parametrize("python", next(one for one in deploy_command.params if one.name == "python").type.choices)
@pytest.mark.parametrize("machine", MACHINES.values())
def test_the_locks_are_in_step_with_the_project(python, machine):
    locks = {LOCK: wanted(), MEANING_LOCK: wanted_for_meaning()}
    pins = [pin.split("==") for lock in locks for pin in pins_for(python, machine, lock.read_text(), locks[lock])]
    versions = dict(pins)
    assert len(versions) == len(pins) and {"botocore", "onnxruntime"} < versions.keys()
    for requirement in map(Requirement, wanted() + wanted_for_meaning()):
        assert versions[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_lock_holds_versions_and_no_address():
    assert not re.search(r"://|^-|@", LOCK.read_text() + MEANING_LOCK.read_text(), re.MULTILINE)


def test_a_lock_gives_each_runtime_its_own_versions_and_refuses_other_requirements():
    def resolve(python, architecture):
        return [f"a=={python}", "b==3", "c==1" if (python, architecture) == ("3.11", "arm64") else "c==2"]

    lock = lock_text(["a>=1"], resolve)
    for python in PYTHONS:
        for architecture, machine in MACHINES.items():
            assert pins_for(python, machine, lock, ["a>=1"]) == resolve(python, architecture)
    with pytest.raises(SontraError, match="out of step"):
        pins_for("3.13", "x86_64", lock, ["a>=2"])


def test_the_licence_is_declared():
    assert PROJECT["project"]["license"] == "Apache-2.0"
    assert "SPDX-License-Identifier: Apache-2.0" in (ROOT / PROJECT["project"]["license-files"][0]).read_text()


def test_the_image_is_given_all_that_the_wheel_is_built_from():
    wheel, project = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"], PROJECT["project"]
    needed = [*wheel["packages"], *wheel["force-include"], project["readme"], *project["license-files"]]
    given = re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert {path.partition("/")[0] for path in ["hatch_build.py", *needed]} == set(given)
