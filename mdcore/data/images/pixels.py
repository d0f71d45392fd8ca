"""An image file's pixels as a viewer shows them."""

import numpy as np
from PIL import Image, ImageOps

VERSION = 2  # of this decoding. Images that another has cached are decoded again.
_LIGHT = 224  # Ink that is this light everywhere would vanish on white.


def as_seen(image: Image.Image, mode: str) -> Image.Image:
    """Upright, opaque and with 8 bits, in the mode "RGB" or "L"."""
    sixteen = image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM")
    image = ImageOps.exif_transpose(image)
    if image.mode[0] in "IF":  # Pillow's own conversion cuts these off at 255.
        grey = np.nan_to_num(np.asarray(image, dtype=np.float64))
        if sixteen or grey.max() > 255:
            grey /= 257
        elif image.mode == "F" and grey.max() <= 1:
            grey *= 255
        image = Image.fromarray(grey.round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        pixels = np.asarray(image)
        light = pixels[pixels[..., 3] > 127][:, :3].min(initial=255) >= _LIGHT
        ground = Image.new("RGBA", image.size, "black" if light else "white")
        image = Image.alpha_composite(ground, image)
    return image.convert(mode)
