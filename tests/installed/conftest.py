import fcntl
import os
import shutil
import subprocess

import pytest

from machine import Machine, compiler_cache, make_repository

# As deep as the manual's build folders, so that the compiler's cache sees the same paths.
BUILD = "build/package"


def build_package(folder):
    source = make_repository(folder / "source")
    script = f"cmake -B {BUILD} && cmake --build {BUILD} -j 4 && cd {BUILD} && cpack -G DEB"
    env = {**os.environ, **compiler_cache(folder / "ccache", source)}
    subprocess.run(script, shell=True, cwd=source, env=env, check=True)
    (built,) = source.glob(f"{BUILD}/*.deb")
    built.rename(folder / built.name)
    shutil.rmtree(source)


@pytest.fixture(scope="session")
def package(tmp_path_factory, request):
    """The .deb, with its source and build gone. One worker builds it for all."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if hasattr(request.config, "workerinput") else own) / "package"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not any(folder.glob("*.deb")):
            build_package(folder)
    return next(folder.glob("*.deb"))


@pytest.fixture
def machine(package, world):
    made = Machine(world)
    made.clone()
    made.give_compiler_cache(package.parent / "ccache")
    return made


@pytest.fixture
def installed(machine, package):
    # Slim images tell dpkg to leave out manuals.
    machine.as_root(f"dpkg --path-include='/usr/share/*' -i {package}")
    machine.give_example_config()
    return machine
