"""The `ui` command."""

import webbrowser

from study.core.terminal import out
from study.tracking.faults import explained_faults
from study.tracking.store import MlflowStore
from study.tracking.ui.dashboards import dashboards


def ui(browser: bool = True) -> None:
    """Serve both dashboards until interrupted."""
    with explained_faults(), dashboards(MlflowStore.existing()) as (pages, serve):
        for title, url in pages.items():
            out.print(f"{title}: {url}")
            if browser:
                webbrowser.open(url)
        out.print("Ctrl-C stops both.")
        serve()
