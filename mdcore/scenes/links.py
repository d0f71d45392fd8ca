"""A scene as the value of one query parameter: "1." and its zlib-compressed JSON in base64url."""

import base64
import zlib

from mdcore.scenes.scene import Scene
from mdcore.scenes.sources import TableData

PARAMETER = "scene"
LONGEST_LINK = 7_500  # characters; common proxies refuse a request line past 8 KB
_LARGEST_JSON = 300_000
_PREFIX = "1."


def to_token(scene: Scene) -> str | None:
    """The scene for a link, or None if it is too large for one."""
    if isinstance(scene.data, TableData) and len(scene.data.X) > _LARGEST_JSON:
        return None
    text = scene.to_json().encode()
    if len(text) > _LARGEST_JSON:
        return None
    token = _PREFIX + base64.urlsafe_b64encode(zlib.compress(text, 9)).decode().rstrip("=")
    return token if len(token) <= LONGEST_LINK else None


def from_token(token: str) -> Scene:
    if len(token) > LONGEST_LINK:
        raise ValueError(f"The link is too long: the limit is {LONGEST_LINK:,} characters.")
    damaged = ValueError("The link is damaged; perhaps it was cut short when it was copied.")
    if not token.startswith(_PREFIX):
        newer = token.partition(".")[0].isdigit() and "." in token
        raise ValueError("The link comes from a newer Mirror Lab.") if newer else damaged
    unpacker = zlib.decompressobj()
    try:
        packed = base64.urlsafe_b64decode(token.removeprefix(_PREFIX) + "==")
        text = unpacker.decompress(packed, _LARGEST_JSON + 1)
    except (ValueError, zlib.error):
        raise damaged from None
    if len(text) > _LARGEST_JSON:
        raise ValueError("The link holds more data than a link may.")
    if not unpacker.eof:
        raise damaged
    return Scene.from_json(text)
