"""Shows text that came from a user, which Streamlit would otherwise read as Markdown."""

import re


def plain(text: str) -> str:
    # Links and :shortcodes: are found after escapes are removed; a word joiner breaks them up.
    joined = re.sub(
        r"(?<=:)(?=\S)|(?<=www)(?=\.)|(?=@)", "\u2060", " ".join(text.split()), flags=re.I
    )
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", joined)
