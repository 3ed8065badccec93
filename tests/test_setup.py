"""The version, and the script that sets a checkout up."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import gabarites

SETUP = Path(__file__).resolve().parents[1] / "app/setup.sh"


def test_the_command_prints_the_version_of_the_package():
    said = subprocess.run([sys.executable, "-m", "gabarites", "--version"], capture_output=True, text=True)
    assert said.stdout == f"gabarites {gabarites.__version__}\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has system packages to install")
@pytest.mark.parametrize(("answer", "installs"), [("y", True), ("n", False), ("", False), (None, True)])
def test_on_a_terminal_sudo_is_used_only_with_consent(tmp_path, answer, installs):
    log = tmp_path / "log"
    log.touch()
    for name, body in {"id": "echo 1000", "apt-get": "", "sudo": f'echo "$@" >>"{log}"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    stream = subprocess.DEVNULL if answer is None else terminal
    done = subprocess.run(
        ["bash", "-c", f'source "{SETUP}"; install_system_needs "no-such-library wanted wanted wanted"'],
        stdin=stream,
        stderr=stream,
        env={**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"},
    )
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode == 0) is installs
    assert ("wanted" in log.read_text()) if installs else not log.read_text()
