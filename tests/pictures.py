"""Small made-up image sets, and writers of the formats that real ones come in."""

import io
import pickle
import struct

import numpy as np
from PIL import Image

from mdcore.data.images import Images, Split
from mdcore.data.images.datasets import DATASETS


def made_up(dataset="cifar10", train=100, test=20, seed=0):
    """Each class has a texture of its own, under noise."""
    spec, random = DATASETS[dataset], np.random.RandomState(seed)
    tiles = random.randint(0, 200, (10, 2, 2, spec.shape[2]))
    textures = np.tile(tiles, (1, spec.size // 2, spec.size // 2, 1))

    def split(count):
        labels = np.arange(count, dtype=np.int64) % 10
        noise = random.randint(0, 56, (count, *spec.shape))
        return Split((textures[labels] + noise).astype(np.uint8), labels).in_order()

    return Images(dataset, spec.classes, split(train), split(test))


def encoded(pixels, kind="png"):
    file = io.BytesIO()
    Image.fromarray(pixels.squeeze()).save(file, kind)
    return file.getvalue()


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def _splits(images):
    """In another order than the stored one."""
    for name, split in (("train", images.train), ("test", images.test)):
        yield name, split.take(np.random.RandomState(1).permutation(len(split)))


def as_folders(images, kind="png"):
    return {
        f"{name}/{images.classes[label]}/{index}.{kind}": encoded(pixels, kind)
        for name, split in _splits(images)
        for index, (pixels, label) in enumerate(zip(split.items, split.labels, strict=True))
    }


def _batches(images):
    (_, train), (_, test) = _splits(images)
    parts = [train.take(rows) for rows in np.split(np.arange(len(train)), 5)]
    names = [*(f"data_batch_{index}" for index in range(1, 6)), "test_batch"]
    for name, part in zip(names, [*parts, test], strict=True):
        yield name, part.items.transpose(0, 3, 1, 2).reshape(len(part), -1), part.labels


def as_binary(images):
    return {
        f"cifar-10-batches-bin/{name}.bin": np.c_[labels.astype(np.uint8), rows].tobytes()
        for name, rows, labels in _batches(images)
    }


def as_pickles(images, protocol=2):
    return {
        f"cifar-10-batches-py/{name}": pickle.dumps(
            {b"data": rows, b"labels": labels.tolist()}, protocol
        ).replace(b"cnumpy._core.", b"cnumpy.core.")
        for name, rows, labels in _batches(images)
    }


def as_idx(images):
    files = {}
    for name, split in zip(("train", "t10k"), dict(_splits(images)).values(), strict=True):
        header = struct.pack(">4i", 2051, len(split), 28, 28)
        files[f"{name}-images-idx3-ubyte"] = header + split.items.tobytes()
        header = struct.pack(">2i", 2049, len(split))
        files[f"{name}-labels-idx1-ubyte"] = header + split.labels.astype(np.uint8).tobytes()
    return files


def as_parquet(images, column="img"):
    import pyarrow as pa
    import pyarrow.parquet as pq

    files = {}
    for name, split in _splits(images):
        cells = [{"bytes": encoded(pixels), "path": None} for pixels in split.items]
        pq.write_table(pa.table({column: cells, "label": split.labels}), file := io.BytesIO())
        files[f"{name}-00000-of-00001.parquet"] = file.getvalue()
    return files


def as_photographs(count=8):
    """Two classes, red and blue, of many sizes. One file is grey, as some of ImageNet's are."""
    random, files = np.random.RandomState(0), {}
    for split in ("train", "val"):
        for name, colour in (("n01", (180, 20, 20)), ("n02", (20, 20, 180))):
            for index in range(count):
                noise = random.randint(0, 60, (*random.randint(40, 120, 2), 3))
                pixels = (noise + colour).astype(np.uint8)
                grey = (split, name, index) == ("train", "n01", 0)
                files[f"{split}/{name}/{index}.JPEG"] = encoded(
                    pixels[..., 0] if grey else pixels, "jpeg"
                )
    return files
