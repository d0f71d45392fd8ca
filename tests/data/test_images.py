import gzip
import io
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mdcore.data import image_store
from mdcore.data.image_store import import_images, load_images, stored
from mdcore.data.images import crops, listing
from tests import pictures
from tests.pictures import made_up, write

pytestmark = pytest.mark.usefixtures("home")
CIFAR, MNIST = made_up(), made_up("mnist")
FOLDERS, BINARY, IDX = pictures.as_folders(CIFAR), pictures.as_binary(CIFAR), pictures.as_idx(MNIST)
ZIPPED_IDX = {f"{name}.gz": gzip.compress(data) for name, data in IDX.items()}


def renamed(files, rename):
    return {rename(name): data for name, data in files.items()}


def without(files, text):
    return {name: data for name, data in files.items() if text not in name}


def cut(files, text):
    return {name: data[: -40 if text in name else None] for name, data in files.items()}


FORMS = {
    "binary": (CIFAR, BINARY),
    "torchvision": (CIFAR, pictures.as_pickles(CIFAR) | renamed(IDX, "MNIST/raw/{}".format)),
    "new pickles": (CIFAR, pictures.as_pickles(CIFAR, 5)),
    "parquet": (CIFAR, renamed(pictures.as_parquet(CIFAR), "plain_text/{}".format)),
    "folders": (CIFAR, FOLDERS),
    "untidy folders": (
        CIFAR,
        renamed(FOLDERS, lambda name: "My copy/" + name.replace("test", "val").upper())
        | {"My copy/TRAIN/CAT/._0.png": b"", "My copy/TRAIN/CAT/Thumbs.db": b"", "logo.png": b""},
    ),
    "idx": (MNIST, IDX),
    "idx both ways": (MNIST, renamed(IDX | ZIPPED_IDX, "MNIST/raw/{}".format)),
    "idx with dots": (MNIST, renamed(IDX, lambda name: name.replace("-idx", ".idx"))),
    "mnist parquet": (MNIST, pictures.as_parquet(MNIST, "image")),
    "mnist folders": (MNIST, pictures.as_folders(MNIST)),
}


@pytest.mark.parametrize("archive", [None, "gztar", "zip"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_images(form, archive, tmp_path):
    images, files = FORMS[form]
    path = write(tmp_path / "in", files)
    if archive:
        path = shutil.make_archive(tmp_path / "copy", archive, path)
    found = load_images(images.dataset, path)
    assert found.record() == images.record()
    np.testing.assert_array_equal(found.train.items, images.train.items)
    np.testing.assert_array_equal(found.test.labels, images.test.labels)


def test_a_folder_that_holds_the_archive(tmp_path):
    shutil.make_archive(tmp_path / "in/cifar-10-binary", "gztar", write(tmp_path / "raw", BINARY))
    assert load_images("CIFAR-10", tmp_path / "in").record() == CIFAR.record()


@pytest.mark.parametrize(
    ("dataset", "files", "message"),
    [
        ("cifar10", {"notes.txt": b""}, "Found no CIFAR-10 .* train/<class>"),
        ("cifar10", IDX, "Found no CIFAR-10"),
        ("cifar10", without(BINARY, "batch_3"), "Missing: data_batch_3.bin"),
        ("cifar10", cut(BINARY, "batch_2"), "data_batch_2.bin is truncated"),
        ("cifar10", cut(pictures.as_pickles(CIFAR), "test"), "test_batch is truncated"),
        ("cifar10", cut(pictures.as_parquet(CIFAR), "train"), "parquet is truncated"),
        ("cifar10", without(pictures.as_parquet(CIFAR), "test"), "No Parquet file has 'test'"),
        ("cifar10", pictures.as_parquet(CIFAR, "photo"), "column img or image"),
        ("cifar10", without(FOLDERS, "test/"), "no test images"),
        ("cifar10", without(FOLDERS, "train/cat"), "'cat' has no training images"),
        ("cifar10", cut(FOLDERS, "train/dog"), r"train/dog/\d+.png is truncated"),
        ("cifar10", pictures.as_folders(MNIST), "is 28 × 28, but CIFAR-10 is 32 × 32"),
        ("cifar10", FOLDERS | renamed(FOLDERS, "old/{}".format), "both . and old"),
        ("mnist", cut(IDX, "t10k-images"), "t10k-images-idx3-ubyte is truncated"),
        ("mnist", cut(ZIPPED_IDX, "train-images"), "ubyte.gz is truncated"),
        ("mnist", ZIPPED_IDX | pictures.as_idx(made_up("mnist", seed=1)), "Two different files"),
        ("imagenet", {"train/a/1.jpg": b"", "val/1.jpg": b""}, "no test images"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_explained_and_replace_nothing(dataset, files, message, tmp_path):
    import_images("cifar10", write(tmp_path / "good", BINARY))
    with pytest.raises(ValueError, match=message):
        import_images(dataset, write(tmp_path / "in", files))
    assert (load_images("cifar10").record(), stored("mnist")) == (CIFAR.record(), None)


def test_archives_that_are_truncated_or_too_large(tmp_path, monkeypatch):
    path = Path(shutil.make_archive(tmp_path / "a", "gztar", write(tmp_path / "in", BINARY)))
    (tmp_path / "b.tar.gz").write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(ValueError, match="truncated"):
        load_images("cifar10", tmp_path / "b.tar.gz")
    monkeypatch.setattr(listing, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="holds more than"):
        load_images("cifar10", path)


def test_a_pickle_cannot_run_code(tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    files = pictures.as_pickles(CIFAR) | {"cifar-10-batches-py/test_batch": pickle.dumps(Marker())}
    with pytest.raises(ValueError, match="not an array"):
        load_images("cifar10", write(tmp_path / "in", files))
    assert not (tmp_path / "ran").exists()


def test_images_are_decoded_once_until_the_files_change(tmp_path, monkeypatch):
    folder = write(tmp_path / "in", FOLDERS)
    load_images("cifar10", folder)
    with monkeypatch.context() as patch:
        patch.setattr(image_store, "read_images", None)
        assert load_images("cifar10", folder).record() == CIFAR.record()
    next(folder.glob("train/cat/*")).unlink()
    assert len(load_images("cifar10", folder).train) == 99


def test_a_damaged_store_is_noticed(tmp_path, home):
    import_images("mnist", write(tmp_path / "in", IDX))
    slot = home / "data/mnist.safetensors"
    slot.write_bytes(slot.read_bytes()[:-1000] + bytes(1000))
    with pytest.raises(ValueError, match="damaged"):
        load_images("mnist")


def test_the_title_says_what_the_images_are(tmp_path):
    jpeg = load_images("cifar10", write(tmp_path / "a", pictures.as_folders(CIFAR, "jpeg")))
    other = load_images("cifar10", write(tmp_path / "b", without(FOLDERS, "/cat/")))
    assert (jpeg.title, other.title) == ("CIFAR-10 (JPEG copy)", "9 class folders")
    assert jpeg.record().fingerprint != CIFAR.record().fingerprint


def test_a_subset_is_seeded_and_stratified():
    first, again, other = (CIFAR.subset(30, 0, seed) for seed in (0, 0, 1))
    assert np.bincount(first.train.labels).tolist() == [3] * 10
    assert first.record() == again.record() != other.record()
    assert CIFAR.subset(10**6, 0, 0).record() == CIFAR.record()


def test_streamed_folders_stay_on_disk(tmp_path, home):
    import_images("imagenet", write(tmp_path / "in", pictures.as_photographs()))
    assert (home / "data/imagenet.safetensors").stat().st_size < 1000
    assert str(load_images("imagenet").record()).startswith("2 class folders, 16 training")


def test_real_mnist(real_data):
    images = load_images("mnist", real_data / "mnist")
    assert np.bincount(images.test.labels)[:3].tolist() == [980, 1135, 1032]
    assert images.train.items.mean() / 255 == pytest.approx(0.1307, abs=1e-4)


GREY = MNIST.train.items[0, ..., 0]


def saved(image, kind="png", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def inked(shade):
    return Image.fromarray(np.dstack([np.full_like(GREY, shade), GREY]))


def turned(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(Image.fromarray(np.rot90(GREY)), kind, exif=exif, quality=100)


DEEP = Image.fromarray(GREY.astype(np.uint16) * 257)
SEEN = {
    "16 bits.png": (saved(DEEP), GREY),
    "16 bits.tif": (saved(DEEP, "tiff"), GREY),
    "16 bits.pgm": (saved(DEEP, "ppm"), GREY),
    "floats.tif": (saved(Image.fromarray(GREY / np.float32(255)), "tiff"), GREY),
    "black ink.png": (saved(inked(0)), 255 - GREY),
    "black ink in colour.png": (saved(inked(0).convert("RGBA")), 255 - GREY),
    "white ink.png": (saved(inked(255)), GREY),
    "turned.png": (turned("png"), GREY),
    "turned.jfif": (turned("jpeg"), GREY),
    "a.gif": (saved(Image.fromarray(GREY), "gif"), GREY),
    "a.avif": (saved(Image.fromarray(GREY), "avif", quality=100), GREY),
}


@pytest.mark.parametrize("name", SEEN)
def test_images_are_read_as_a_viewer_shows_them(name, tmp_path):
    content, seen = SEEN[name]
    files = {f"{split}/{kind}/{name}": content for split in ("train", "test") for kind in "uv"}
    found = load_images("mnist", write(tmp_path / "in", files))
    np.testing.assert_allclose(found.train.items[0, ..., 0], seen.astype(int), atol=2)
    (tmp_path / "plain.png").write_bytes(pictures.encoded(seen))
    crop, plain = (crops.centre(tmp_path / n, 16) for n in (f"in/test/u/{name}", "plain.png"))
    np.testing.assert_allclose(crop, plain.astype(int), atol=2)


def test_folders_that_differ_in_case_stay_apart_and_skipped_files_are_named(tmp_path, mdcore):
    names = ["train/A", "train/a", "train/B", "test/a", "test/b"]
    files = {f"{name}/0.png": pictures.encoded(GREY) for name in names}
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        for name, content in (files | {"train/a/1.heic": b"", "train/2.png": b""}).items():
            archive.writestr(name, content)
    code, out, _ = mdcore("data", "import", "mnist", tmp_path / "in.zip")
    assert code == 0 and "1 file of a kind that is not read: '.heic'" in out
    assert "1 image outside the class folders, such as train/2.png" in out
    images = load_images("mnist")
    assert (images.classes, images.test.labels.tolist()) == (("A", "a", "b"), [1, 2])
