"""What the server does for each open tab, apart from drawing Streamlit's controls."""
