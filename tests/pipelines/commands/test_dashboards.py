"""Both dashboards in a real browser, on other ports than the study was trained with."""

import json
import re
import shutil
import sys
from contextlib import ExitStack
from typing import NamedTuple
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect, sync_playwright

from study.tracking.ui.dashboards import ONE_PROCESS
from tests.workspace import Workspace, free_port, kill_tree, server, wait_until

PATIENCE = 120_000  # milliseconds


class Served(NamedTuple):
    workspace: Workspace
    mlflow: str  # the addresses that `study ui` printed
    optuna: str


@pytest.fixture(scope="module", params=["local", "remote"])
def served(request, tmp_path_factory, empty_database, encoder):
    workspace = Workspace(tmp_path_factory.mktemp(request.param), empty_database, encoder())
    workspace.spec["families"] = {"linear": {"kind": "linear", "holdout": 0.1, "members": 2}}
    workspace.spec["search"] = {"family": "linear", "trials": 2, "seeds": 1}
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        patch.chdir(workspace.folder)
        if request.param == "remote":
            port = free_port()
            where = ["--backend-store-uri", "sqlite:///mlflow.db", "--host", "127.0.0.1", "--port", port]
            stack.enter_context(server([sys.executable, "-m", "mlflow", "server", *where], port, ONE_PROCESS))
            patch.setenv(
                "MLFLOW_TRACKING_URI", f"http://localhost:{port}"
            )  # the viewer has another name for it
        move_ports(patch)
        assert workspace.study("search") == workspace.study("bag") == 0
        if request.param == "remote":
            patch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        move_ports(patch)
        stack.callback(kill_tree, process := workspace.spawn("ui", "--no-browser"))
        log = workspace.folder / "log.txt"
        wait_until(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None)
        yield Served(workspace, *re.findall(r"(?:MLflow|Optuna): (\S+)", log.read_text()))


def move_ports(patch):
    for name in ("MLFLOW", "OPTUNA"):
        patch.setenv(f"STUDY_{name}_PORT", str(free_port()))


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context()
        context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
        context.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        yield context.new_page()


def follow(page, name):
    """Some links open a new tab, so go to the address itself."""
    page.goto(address := page.get_by_role("link", name=name).first.get_attribute("href"))
    return address


def test_the_printed_address_leads_to_the_runs_and_a_trial_and_its_runs_to_each_other(served, page):
    page.goto(served.mlflow)
    expect(page.get_by_role("link", name="tiny search", exact=True)).to_be_visible()

    page.goto(f"{served.optuna}/studies/1/trials?numbers=1")
    root = served.mlflow.partition("#")[0]
    assert follow(page, "MLflow run").startswith(root)
    expect(page.get_by_role("heading", name="mood linear trial 1 seed 0")).to_be_visible()
    page.get_by_role("link", name="/ trial 1").first.click()
    assert follow(page, "Open this trial") == f"{served.optuna}/studies/1/trials?numbers=1"
    expect(page.get_by_text(re.compile(r"Trial 1 \(trial_id"))).to_be_visible()

    with urlopen(served.optuna.replace("dashboard", "api/studies/1")) as reply:
        [search] = [each["value"] for each in json.load(reply)["user_attrs"] if each["key"] == "mlflow_run"]
    assert search.startswith(root)
    page.goto(search)
    assert follow(page, "Open this search") == f"{served.optuna}/studies/1"
    expect(page.get_by_text(re.compile("^tiny/mood/linear/")).first).to_be_visible()


def test_a_bags_run_leads_to_the_comparison_of_its_members(served, page):
    store, root = served.workspace.store, served.mlflow.partition("#")[0]
    page.goto(f"{root}#{store.link(store.get(store.folder('mood', 'bag'))).partition('#')[2]}")
    page.goto(root + page.get_by_role("link", name="Compare the members of linear").get_attribute("href"))
    expect(page.get_by_text("Comparing 2 Runs").first).to_be_visible()
    expect(page.get_by_text("mood linear #1").first).to_be_visible()
