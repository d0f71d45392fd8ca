import streamlit as st

from mdcore.lessons.course import course
from mdcore.ui import lessons as page
from mdcore.ui.text import plain

lessons, problems = course()
for problem in problems:
    st.warning(f"A lesson is left out. {plain(problem)}", icon=":material/warning:")
place = page.current_place(lessons)
page.navigation(lessons, place)
page.show_step(place)
