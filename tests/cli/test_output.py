import os
import subprocess
import sys


def test_a_pipe_with_a_windows_code_page_takes_greek():
    command = [sys.executable, "-m", "mdcore", "run", "--help"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "η" in output.decode()
