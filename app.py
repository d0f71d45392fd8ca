"""Mirror Lab's navigation and routes. Start it with `mdcore serve`."""

import streamlit as st

from mdcore._util.paths import APP, ASSETS
from mdcore.ui import tab, views
from mdcore.ui.routes import routes
from mdcore.ui.startup import lifespan


def main() -> None:
    # An icon by name would be fetched from another origin.
    st.set_page_config(
        "Mirror Lab", str(ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=300
    )
    st.logo(str(ASSETS / "logo.svg"), icon_image=str(ASSETS / "icon.svg"), size="large")
    views.style()
    pages = [
        st.Page(APP / "pages/playground.py", title="Playground", default=True),
        st.Page(APP / "pages/lessons.py", title="Lessons"),
        st.Page(APP / "pages/high_dimensions.py", title="High dimensions"),
        st.Page(APP / "pages/regression.py", title="Regression"),
        st.Page(APP / "pages/compare.py", title="Compare"),
        st.Page(APP / "pages/generalization.py", title="Generalization"),
        st.Page(APP / "pages/deep_networks.py", title="Deep networks"),
        st.Page(APP / "pages/paper.py", title="The paper"),
    ]
    tab.run(st.navigation(pages, position="top"))


app = st.App(main, routes=routes(), lifespan=lifespan)
