import streamlit as st

from mdcore.lessons.course import course
from mdcore.ui import lessons as page
from mdcore.ui import views
from mdcore.ui.text import plain

lessons, problems = course()
if not views.current():
    for problem in problems:
        st.warning(plain(problem), icon=":material/warning:")
progress = page.open_progress(lessons)
page.navigation(progress, lessons)
page.show_step(progress)
