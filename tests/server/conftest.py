import importlib.util

if not importlib.util.find_spec("streamlit"):  # A bare training machine.
    collect_ignore_glob = ["*.py"]
