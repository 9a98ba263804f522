"""Every way that a scan comes gives the same people."""

import io
import struct
import zipfile

import numpy as np
import pytest
from conftest import SAMPLE, SHARED
from PIL import Image, ImageOps

import census

SCAN = SHARED / "sheets/1930/1930-61fc65fb.jpg" if SHARED.is_dir() else SAMPLE
INK_CUTOFF = 128 if SCAN == SAMPLE else 170  # the real sheet has paler ink


def values(page):
    return [(cell.row, cell.field, cell.value) for cell in page.cells]


@pytest.fixture(scope="module")
def grey():
    return Image.open(SCAN).convert("L")


@pytest.fixture(scope="module")
def clean():
    return values(census.read(SCAN, "KS")[0])


def tagged(orientation):
    (exif := Image.Exif())[0x0112] = orientation
    return {"exif": exif, "compress_level": 0}


LOSSLESS = {
    "ä b/Frame 1.PNG": lambda grey, path: grey.convert("RGB").save(path, compress_level=0),
    "16-bit.tif": lambda grey, path: Image.fromarray(np.asarray(grey) * np.uint16(257)).save(path),
    "negative.TIFF": lambda grey, path: ImageOps.invert(grey).rotate(180).save(path),
    "right-tag.png": lambda grey, path: grey.rotate(90, expand=True).save(path, **tagged(6)),
    "wrong-tag.tif": lambda grey, path: grey.rotate(270, expand=True).save(path, **tagged(3)),
}


@pytest.mark.parametrize("name", LOSSLESS)
def test_lossless_forms_read_exactly_the_same(grey, clean, tmp_path, name):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    LOSSLESS[name](grey, path)
    (page,) = census.read(tmp_path, "KS")
    assert (page.image, values(page)) == (name, clean)


def test_an_archive_is_read_without_unpacking(clean, tmp_path):
    with zipfile.ZipFile(tmp_path / "reel.ZIP", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(SCAN, "frames/0001.jpg")
        archive.writestr("Thumbs.db", b"")
    (page,) = census.read(tmp_path, "KS")
    assert (page.image, values(page)) == ("reel.ZIP/frames/0001.jpg", clean)


LOSSY = {
    "a.jp2": lambda grey, path: grey.save(path, quality_layers=[12], irreversible=True),
    "a.pdf": lambda grey, path: grey.save(path, resolution=200, quality=95),
    "sepia.jpg": lambda grey, path: ImageOps.colorize(grey, "#201000", "#f0dcb0").save(
        path, quality=95
    ),
    "bitonal.tif": lambda grey, path: grey.point(lambda v: 255 * (v > INK_CUTOFF), "1").save(
        path, compression="group4"
    ),
}


@pytest.mark.parametrize("name", LOSSY)
def test_lossy_forms_give_the_same_people_but_for_doubtful_cells(grey, clean, tmp_path, name):
    LOSSY[name](grey, tmp_path / name)
    read = values(census.read(tmp_path, "KS")[0])
    assert [cell[:2] for cell in read] == [cell[:2] for cell in clean]
    assert len(set(read) & set(clean)) > (0.9 if "bitonal" in name else 0.97) * len(clean)


def test_a_bitonal_scan_that_thickens_the_rules_loses_nobody_and_accepts_no_stray_row(tmp_path):
    Image.open(SAMPLE).convert("L").point(lambda v: 255 * (v > 170), "1").save(tmp_path / "a.tif")
    people = {cell.row for cell in census.read(SAMPLE, "OH")[0].cells}
    cells = census.read(tmp_path, "OH")[0].cells
    assert people <= {cell.row for cell in cells}
    assert all(cell.doubt for cell in cells if cell.row not in people)


def test_an_empty_tiff_frame_costs_that_page_only(tmp_path):
    small = Image.new("L", (900, 700), 240)
    small.save(
        data := io.BytesIO(), "TIFF", save_all=True, append_images=[small, Image.open(SAMPLE)]
    )
    width = struct.pack("<HHII", 256, 4, 1, 900)
    head, _, tail = data.getvalue().rpartition(width)
    (tmp_path / "reel.tif").write_bytes(head + width[:-4] + bytes(4) + tail)
    assert [page.outcome for page in census.read(tmp_path, "OH")] == ["blank", "failed", "read"]


@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "jp2", "pdf"])
def test_half_a_file_is_never_a_half_empty_sheet(tmp_path, kind):
    Image.open(SAMPLE).reduce(2).save(path := tmp_path / f"half.{kind}")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.6)])
    assert [page.outcome for page in census.read(tmp_path, "OH")] == ["failed"]


@pytest.mark.parametrize("kind", ["closed early", "zeros"])
def test_a_jpeg_that_ends_in_grey_is_not_a_half_empty_sheet(tmp_path, kind):
    data = SAMPLE.read_bytes()
    rest = b"" if kind == "closed early" else bytes(len(data) // 3)
    (tmp_path / "a.jpg").write_bytes(data[: len(data) * 2 // 3] + rest + b"\xff\xd9")
    assert census.read(tmp_path, "OH")[0].outcome in ("failed", "needs a person")
