"""The text, links and form fields of a PDF."""

from collections.abc import Iterator
from typing import Any

from webmon.content.extraction.found import Damaged, Found
from webmon.content.extraction.scans import MOST_PAGES, is_a_scan, scanned_lines


def read_pdf(data: bytes) -> Found:
    import pypdfium2

    lines: list[str] = []
    links: list[str] = []
    scans = 0
    try:
        pdf = pypdfium2.PdfDocument(data)
        pdf.init_forms()
        for page in pdf:
            # PDFium marks a hyphen that it takes for a line break's.
            text = page.get_textpage().get_text_range().replace("\ufffe", "-").replace("\x02", "-")
            lines += text.splitlines()
            if is_a_scan(page, text):
                scans += 1
                lines += scanned_lines(page, may_be_read=scans <= MOST_PAGES)
            lines += _pdf_fields(pdf, page) if pdf.formenv else ()
            links += _pdf_links(pdf, page)
            page.close()
    except pypdfium2.PdfiumError as error:
        raise Damaged("is encrypted" if "password" in str(error).lower() else "is a damaged PDF") from None
    return {"title": pdf.get_metadata_value("Title"), "lines": lines, "links": links}


def _pdf_fields(pdf: Any, page: Any) -> list[str]:
    """What has been filled in, as "name: value"."""
    import ctypes

    from pypdfium2 import raw

    def said(ask: Any, widget: Any) -> str:
        buffer = ctypes.create_string_buffer(size := ask(pdf.formenv, widget, None, 0))
        ask(pdf.formenv, widget, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
        return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")

    fields = {}
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        widget = raw.FPDFPage_GetAnnot(page, number)
        if raw.FPDFAnnot_GetSubtype(widget) == raw.FPDF_ANNOT_WIDGET:
            fields[said(raw.FPDFAnnot_GetFormFieldName, widget)] = said(raw.FPDFAnnot_GetFormFieldValue, widget)
        raw.FPDFPage_CloseAnnot(widget)
    return [f"{name}: {value}" for name, value in fields.items() if value not in ("", "Off")]


def _pdf_links(pdf: Any, page: Any) -> Iterator[str]:
    import ctypes

    from pypdfium2 import raw

    at, link, buffer = ctypes.c_int(0), raw.FPDF_LINK(), ctypes.create_string_buffer(4096)
    while raw.FPDFLink_Enumerate(page, ctypes.byref(at), ctypes.byref(link)):
        if (action := raw.FPDFLink_GetAction(link)) and 1 < raw.FPDFAction_GetURIPath(
            pdf, action, buffer, len(buffer)
        ) <= len(buffer):
            yield buffer.value.decode(errors="replace")
