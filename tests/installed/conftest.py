import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from machine import Machine, make_repository


@pytest.fixture(scope="session")
def package():
    """The .deb, with its source and build gone."""
    with tempfile.TemporaryDirectory() as folder:
        source = make_repository(Path(folder, "source"))
        script = "cmake -B build && cmake --build build -j 4 && cd build && cpack -G DEB"
        subprocess.run(script, shell=True, cwd=source, check=True)
        (built,) = source.glob("build/*.deb")
        kept = shutil.move(built, folder)
        shutil.rmtree(source)
        yield kept


@pytest.fixture
def machine(world):
    made = Machine(world)
    made.clone()
    return made


@pytest.fixture
def installed(machine, package):
    # Slim images tell dpkg to leave out manuals.
    machine.as_root(f"dpkg --path-include='/usr/share/*' -i {package}")
    machine.give_example_config()
    return machine
