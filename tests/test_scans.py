import io
import zipfile

import numpy as np
import pytest
from conftest import SAMPLE
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

import census
from census.errors import UnreadableScanError
from census.scans import decode
from census.scans.sources import Source, find_sources

GRADIENT = np.tile(np.arange(256, dtype="u1"), (200, 1))


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("a.PNG", Image.fromarray(GRADIENT).convert("RGB")),
        ("a.jp2", Image.fromarray(GRADIENT)),
        ("16-bit.tif", Image.fromarray(GRADIENT.astype("u2") * 257)),
        ("12-bit.png", Image.fromarray(GRADIENT.astype("u2") * 16)),
        ("a.pdf", Image.fromarray(GRADIENT)),
    ],
)
def test_formats_give_the_same_grey(tmp_path, name, image):
    image.save(tmp_path / name)
    (source,) = find_sources(tmp_path)
    assert np.abs(decode.load_page(source, 1).grey.astype(int) - GRADIENT).max() <= 3


@pytest.mark.parametrize("name", ["reel.tif", "reel.pdf"])
def test_every_page_of_a_file_is_found(tmp_path, name):
    first, *rest = (Image.new("L", (80, 60), shade) for shade in (10, 70, 120, 180, 240))
    first.save(tmp_path / name, save_all=True, append_images=rest)
    (source,) = find_sources(tmp_path)
    shades = [
        decode.load_page(source, n + 1).grey.mean() for n in range(decode.count_pages(source))
    ]
    assert shades == pytest.approx([10, 70, 120, 180, 240], abs=2)


def test_folders_and_archives_are_searched_in_natural_order(tmp_path):
    for name in (
        "é 10.JPG",
        "é 9.jpg",
        "Thumbs.db",
        "._a.jpg",
        "b/c.tif",
        "out/census.db",
        "q/.census-snippets",
        "q/p/1-name.jpg",
        "out/curves.png",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    with zipfile.ZipFile(tmp_path / "reel.zip", "w") as archive:
        archive.writestr("0001.jp2", b"")
        archive.writestr("__MACOSX/._0001.jp2", b"")
    assert [s.image for s in find_sources(tmp_path)] == [
        "b/c.tif",
        "reel.zip/0001.jp2",
        "é 9.jpg",
        "é 10.JPG",
    ]


def test_an_oversized_image_is_refused_by_its_header(tmp_path):
    Image.new("1", (12_000, 11_000)).save(tmp_path / "huge.png")
    with pytest.raises(UnreadableScanError, match="over the limit"):
        decode.load_page(find_sources(tmp_path)[0], 1)


def test_half_a_picture_is_not_a_page(tmp_path):
    (tmp_path / "half.jpg").write_bytes(SAMPLE.read_bytes()[:300_000])
    with pytest.raises(UnreadableScanError, match="truncated"):
        decode.load_page(find_sources(tmp_path)[0], 1)


@given(st.sampled_from(["JPEG", "PNG", "TIFF", "PDF"]), st.integers(0, 400), st.binary(max_size=8))
def test_damaged_files_decode_or_are_refused(tmp_path_factory, kind, at, junk):
    Image.fromarray(GRADIENT).save(whole := io.BytesIO(), kind)
    path = tmp_path_factory.mktemp("damaged") / f"a.{kind.lower()}"
    path.write_bytes(whole.getvalue()[:at] + junk + whole.getvalue()[at + 4 :])
    source = Source(path, path.name)
    try:
        grey = decode.load_page(source, decode.count_pages(source)).grey
    except UnreadableScanError as error:
        assert str(error)
    else:
        assert (grey.ndim, grey.dtype) == (2, np.uint8)


def test_a_turned_negative_reads_the_same_with_boxes_in_its_own_pixels(tmp_path):
    upright = Image.open(SAMPLE)
    ImageOps.invert(upright).rotate(90, expand=True).save(tmp_path / "turned.tif")
    (plain,), (turned,) = census.read(SAMPLE, "OH"), census.read(tmp_path, "OH")
    assert [cell.value for cell in turned.cells] == [cell.value for cell in plain.cells]
    left, top, right, bottom = plain.cells[0].box
    last = upright.width - 1
    assert turned.cells[0].box == pytest.approx((top, last - right, bottom, last - left), abs=1)
