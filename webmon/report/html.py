"""A report as one self-contained page."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from webmon.report.model import Report
from webmon.report.rows import in_brief, rows, shortened
from webmon.report.styled import printable
from webmon.report.text import counted, headline, moment


def render(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader("webmon.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals.update(
        rows=rows, in_brief=in_brief, shortened=shortened, counted=counted, headline=headline, moment=moment
    )
    return environment.get_template("report.html").render(report=report, run=report.run)
