"""Writes a stored site as a WARC file. Only the status and type were stored, so the headers are rebuilt."""

from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from webmon.content.document import Form
from webmon.content.technical import without_facts
from webmon.content.urls import WEB_SCHEMES
from webmon.errors import WebmonError, describe_status
from webmon.runtime.version import __version__
from webmon.store.history.queries import History
from webmon.store.rows import Version


def write_warc(history: History, versions: list[tuple[Version, float]], file: Path) -> None:
    """`versions` gives the time of each."""
    draft = file.with_name(f".{file.name}.part")
    try:
        draft.unlink(missing_ok=True)
        with draft.open("xb") as out:
            writer = WARCWriter(out, gzip=True)
            writer.write_record(writer.create_warcinfo_record(file.name, {"software": f"webmon/{__version__}"}))
            for version, at in versions:
                if version.content_type.endswith(Form.HEADERS_ONLY):
                    continue
                capture, kind = (
                    history.capture(version),
                    without_facts(version.content_type).removesuffix(Form.RENDERED),
                )
                body = b"" if capture.is_redirect else capture.body
                options = {"warc_content_type": kind}
                if is_web := version.url.startswith(WEB_SCHEMES):
                    first = ("Location", capture.body.decode()) if capture.is_redirect else ("Content-Type", kind)
                    status = describe_status(version.status).removeprefix("HTTP ")
                    options = {
                        "http_headers": StatusAndHeaders(
                            status, [first, ("Content-Length", str(len(body)))], "HTTP/1.1"
                        )
                    }
                dated = {"WARC-Date": f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%SZ}"}
                record_type = "response" if is_web else "resource"
                writer.write_record(
                    writer.create_warc_record(
                        version.url, record_type, BytesIO(body), len(body), warc_headers_dict=dated, **options
                    )
                )
        draft.replace(file)
    except OSError as error:
        raise WebmonError(f"{file} cannot be written: {error.strerror}.") from None
