"""A page as PAGE XML 2019 or ALTO 4.3: each cell's outline, text, confidence and status."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from census.files import partial_of
from census.results import Box, Cell, Status
from census.store.records import StoredPage

PAGE_NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
ALTO_NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
_CREATOR = f"census-extract {version('census-extract')}"
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def write_xml(page: StoredPage, folder: Path, flavour: str) -> None:
    """Into the subfolder `page` or `alto`, named after the image and the page's key."""
    if not page.read.cells:
        return
    stem = re.sub(r"[^\w-]+", "_", Path(page.read.image).stem)[:40]
    (folder / flavour).mkdir(exist_ok=True)
    root = _page_xml(page) if flavour == "page" else _alto(page)
    with partial_of(folder / flavour / f"{stem}-{page.key}.xml", sweep=False) as partial:
        ElementTree(root).write(partial, "utf-8", xml_declaration=True)


def _cells(page: StoredPage) -> Iterator[tuple[Cell, Box, Status, str]]:
    for cell in page.heading_and_rows():
        left, top, right, bottom = (
            min(max(edge, 0), most) for edge, most in zip(cell.box, page.read.size * 2, strict=True)
        )
        yield cell, (left, top, right, bottom), *page.settle(cell)


def _add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    element = SubElement(parent, tag, {name: _clean(value) for name, value in attributes.items()})
    element.text = text and _clean(text)
    return element


def _clean(value: object) -> str:
    return _NOT_IN_XML.sub("?", value) if isinstance(value, str) else str(value)


def _outline(box: Box) -> str:
    left, top, right, bottom = box
    return f"{left},{top} {right},{top} {right},{bottom} {left},{bottom}"


def _page_xml(page: StoredPage) -> Element:
    root, now = Element("PcGts", xmlns=PAGE_NAMESPACE), datetime.now(UTC).isoformat("T", "seconds")
    metadata, (width, height) = _add(root, "Metadata"), page.read.size
    for tag, text in (("Creator", _CREATOR), ("Created", now), ("LastChange", now)):
        _add(metadata, tag, text)
    _add(metadata, "Comments", f"page {page.read.page} of the file; model {page.model}")
    clockwise = (0, -90, 180, 90)[page.read.turns]
    sheet = _add(
        root, "Page", imageFilename=page.read.image, imageWidth=width, imageHeight=height,
        orientation=clockwise,
    )  # fmt: skip
    cells, fields = (
        list(_cells(page)),
        list(dict.fromkeys(c.field for c in page.read.cells if c.row)),
    )
    table = _add(sheet, "TableRegion", id=f"{page.key}-table")
    lefts, tops, rights, bottoms = zip(
        *(box for c, box, *_ in cells if c.row), (width, height, 0, 0), strict=True
    )
    _add(table, "Coords", points=_outline((min(lefts), min(tops), max(rights), max(bottoms))))
    for cell, box, status, value in cells:
        name = page.cell_id((cell.row, cell.field))
        custom = f"census {{field:{cell.field}; line:{cell.line}; status:{status};}}"
        region = _add(table if cell.row else sheet, "TextRegion", id=name, custom=custom)
        _add(region, "Coords", points=_outline(box))
        if cell.row:
            role = {"rowIndex": cell.row - 1, "columnIndex": fields.index(cell.field)}
            _add(_add(region, "Roles"), "TableCellRole", None, **role)
        line = _add(region, "TextLine", id=f"{name}-line")
        _add(line, "Coords", points=_outline(box))
        confidence = {} if status is Status.KEYED else {"conf": cell.confidence}
        _add(_add(line, "TextEquiv", None, **confidence), "Unicode", value)
    return root


def _alto(page: StoredPage) -> Element:
    root = Element("alto", xmlns=ALTO_NAMESPACE, SCHEMAVERSION="4.3")
    description = _add(root, "Description")
    _add(description, "MeasurementUnit", "pixel")
    _add(_add(description, "sourceImageInformation"), "fileName", page.read.image)
    software = _add(_add(description, "Processing", ID="reading"), "processingSoftware")
    _add(software, "softwareName", _CREATOR)
    tags, (width, height) = _add(root, "Tags"), page.read.size
    for kind, labels in (
        ("status", Status),
        ("field", dict.fromkeys(c.field for c in page.read.cells)),
    ):
        for label in labels:
            _add(tags, "OtherTag", ID=f"{kind}-{label}", TYPE=kind, LABEL=str(label))
    sheet = _add(
        _add(root, "Layout"), "Page", ID=page.key, PHYSICAL_IMG_NR=page.read.page, WIDTH=width,
        HEIGHT=height,
    )  # fmt: skip
    space = _add(sheet, "PrintSpace")
    for cell, box, status, value in _cells(page):
        place = {
            "HPOS": box[0],
            "VPOS": box[1],
            "WIDTH": box[2] - box[0],
            "HEIGHT": box[3] - box[1],
        }
        block = _add(
            space, "TextBlock", None, ID=page.cell_id((cell.row, cell.field)),
            TAGREFS=f"field-{cell.field} status-{status}", **place,
        )  # fmt: skip
        _add(_add(block, "Shape"), "Polygon", POINTS=_outline(box))
        confidence = {} if status is Status.KEYED else {"WC": cell.confidence}
        _add(
            _add(block, "TextLine", None, **place),
            "String",
            None,
            CONTENT=value,
            **place,
            **confidence,
        )
    return root
