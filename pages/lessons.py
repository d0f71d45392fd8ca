import streamlit as st

from mdcore.lessons.course import course
from mdcore.server.progress import Progress
from mdcore.ui import lessons as page
from mdcore.ui import tab
from mdcore.ui.text import plain

lessons, problems = course()
for problem in problems:
    st.warning(f"A lesson is left out. {plain(problem)}", icon=":material/warning:")
progress = Progress(tab.desk().shelf, lessons)
page.follow_address(progress)
page.navigation(progress)
page.show_step(progress)
