import os
import subprocess
import sys

from tests.needs import needs


def test_a_pipe_with_a_windows_code_page_takes_greek():
    command = [sys.executable, "-m", "mdcore", "run", "--help"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "η" in output.decode()


def test_the_greeting_names_no_container():
    startup = needs("mdcore.ui.startup")
    assert "http://localhost:8501/lab," in startup.greeting("0.0.0.0", 8501, "lab")
    assert startup.greeting("::1", 80, "").endswith("http://[::1]:80/")
