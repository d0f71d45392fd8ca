from tests.needs import excused

if excused("streamlit"):
    collect_ignore_glob = ["*.py"]
