"""Streamlit controls, session state and the stage component. No mathematics lives here."""
