import csv
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from study.analysis.task import analyze_task
from study.report.page import render
from study.report.write import write_report
from tests.simulation import FAMILIES, World, make_spec

pytestmark = pytest.mark.filterwarnings("error")

LABELS = ("$a^{$ & 5%\x0b", "<b>bold</b>", "=1+1", "आक्रामक", "গালি")
POST = '</p><img src="x.png"><script>console.error("ran")</script>'


def written(folder, spec, evidence):
    analyses = {name: analyze_task(spec, name, evidence) for name in spec.tasks}
    return write_report(spec, analyses, dict.fromkeys(spec.tasks, evidence.data), folder).results


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Every section, on labels, slices and posts that each format could mistake for its own syntax."""
    spec = make_spec(
        {"dataset": "trac2/eng/a", "published": {"bert/soft": 0.8, "absent": 0.5}},
        description="<i>Plain</i> words",
        combiners=["hard", "stacking", "family+prior_shift"],
        ablation={"family": "bert", "members": 4},
        search={"family": "bert"},
        operating_point={"label": LABELS[1], "recall": 0.9, "review": 0.1},
    )
    evidence = World(labels=LABELS).evidence(
        spec, missing=["bert lacks a member. `study bag` trains it."], truncated={"bert": 0.009}
    )
    evidence.data.splits["dev"]["text"] = POST
    evidence.data.splits["dev"]["slice:forum"] = "@SUM(A1)"
    folder = tmp_path_factory.mktemp("report")
    return folder, written(folder, spec, evidence)


def test_all_files_but_the_predictions_follow_from_results_json(report):
    folder, results = report
    assert json.loads((folder / "results.json").read_bytes()) == results
    assert (results["format"], results["name"]) == (1, "simulated")
    for path, text in render(results).items():
        assert (folder / path).read_bytes().decode() == text


def test_labels_stay_text_in_every_format(report):
    folder, _ = report
    drawn = {
        path.stem: "".join(ElementTree.parse(path).getroot().itertext())
        for path in folder.glob("figures/*.svg")
    }
    assert len(drawn) == 9
    assert all(label.strip() in drawn["posts-confusion"] for label in LABELS)
    cells = {cell for path in folder.glob("[tp]*/*.csv") for row in rows_of(path) for cell in row}
    assert {"'=1+1", "'@SUM(A1)", "आक्रामक"} <= cells
    assert not any(cell.startswith(("=", "@", "+")) for cell in cells)
    assert r"\$a\textasciicircum{}\{\$ \& 5\%" in (folder / "tables/posts-classes.tex").read_text("utf-8")


def test_a_figure_has_a_pdf_as_wide_as_a_column_unless_the_font_lacks_its_script(report):
    svgs, pdfs = (
        {path.stem: path for path in report[0].glob(f"figures/*.{kind}")} for kind in ("svg", "pdf")
    )
    assert svgs.keys() - pdfs.keys() == {"posts-confusion"}
    for content in (path.read_bytes() for path in pdfs.values()):
        assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", content)[1]) / 72 == pytest.approx(3.03)
        assert b"/Type3" not in content


def test_the_reliability_diagram_has_ticks_under_both_panels(report):
    texts = list(ElementTree.parse(report[0] / "figures/posts-reliability.svg").getroot().itertext())
    before_each_title = "|".join(filter(str.strip, texts)).split("|Confidence (%)")[:-1]
    assert [part.split("|")[-1].isdecimal() for part in before_each_title] == [True, True]


def test_the_main_table_names_its_systems_for_a_reader(report):
    folder, results = report
    single, text = (
        results["tasks"]["posts"]["systems"]["bert/single"],
        (folder / "tables/posts-results.tex").read_text(),
    )
    mean = rf"{100 * single['test']['weighted_f1']:.1f} $\pm$ {100 * single['test']['spread']['sd']:.1f} \\"
    assert any(
        line.startswith("bert-base, mean of 8 seeds &") and line.endswith(mean) for line in text.splitlines()
    )
    assert "All families, vote by family, calibrated, corrected for prior shift (transductive) &" in text
    assert r"\label{tab:posts-results}" in text and r"\textbf" in text and "/" not in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles_the_tables_and_the_figures(report, tmp_path):
    tables = [path for path in report[0].glob("tables/*.tex") if LABELS[-1] not in path.read_text("utf-8")]
    body = [rf"\input{{{path}}}\clearpage" for path in tables]
    body += [rf"\includegraphics{{{path}}}\clearpage" for path in report[0].glob("figures/*.pdf")]
    start = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n".join([start, *body, r"\end{document}"]))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and len(tables) > 10, done.stdout


def test_predictions_and_submissions(report):
    folder, _ = report
    header, *rows = rows_of(folder / "predictions/posts.csv")
    assert (header, [row[0] for row in rows]) == (["id", "label"], [f"test-{row}" for row in range(300)])
    assert rows_of(folder / "submissions/posts.csv")[0] == ["ID", "Sub-task A"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_opens_it_with_no_error_and_no_request(report):
    from playwright.sync_api import sync_playwright

    folder, results = report
    address, requests, errors = (folder / "report.html").as_uri(), [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto(address)
        shown = page.inner_text("body")
        assert f"it is called {results['tasks']['posts']['chosen']}" in shown
        assert all(text in shown for text in ("<i>Plain</i>", "<b>bold</b>", "lacks a member"))
        assert POST not in shown
        page.get_by_text("Most confidently wrong").click()
        assert POST in page.inner_text("body")
        assert (page.locator("figure svg").count(), page.locator("script, img").count()) == (9, 0)
    assert (requests, errors) == ([address], [])


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_every_figure_has_a_name_and_is_printed_but_no_hidden_post_is(report):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        page.goto((report[0] / "report.html").as_uri())
        page.emulate_media(media="print")
        assert page.evaluate("[...document.querySelectorAll('svg')].every(each => each.checkVisibility())")
        assert page.get_by_role("img", name=", for posts").count() == page.locator("svg").count() >= 8
        shown = page.inner_text("body")
        assert POST not in shown and "`" not in shown and "study bag trains it" in shown


CUT_OFF = """() => {
  const width = document.documentElement.clientWidth;
  const texts = [...document.querySelectorAll("svg text")];
  const outside = (inner, outer) => inner.left < outer.left - 1 || inner.right > outer.right + 1;
  return [
    ...[...document.querySelectorAll("main *:not(svg *)")].filter(
      each => outside(each.getBoundingClientRect(), {left: 0, right: width})
        || (each.clientWidth && each.scrollWidth > each.clientWidth + 1)),
    ...texts.filter(
      text => outside(text.getBoundingClientRect(), text.ownerSVGElement.getBoundingClientRect())),
    ...texts.filter(text => {
      const {a, b} = text.getScreenCTM();
      return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b) < 10;
    }),
  ].map(each => each.outerHTML.slice(0, 120));
}"""
BROKEN_WORDS = """() => [...document.querySelectorAll("td bdi, th, dt")].flatMap(each => [...each.childNodes])
  .filter(node => node.nodeType === Node.TEXT_NODE)
  .flatMap(node => [...node.data.matchAll(/[A-Za-z]+/g)].filter(word => {
    const range = new Range();
    range.setStart(node, word.index);
    range.setEnd(node, word.index + word[0].length);
    return range.getClientRects().length > 1;
  }).map(String))"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_is_cut_off_or_too_small_to_read(report, width):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        page.goto((report[0] / "report.html").as_uri())
        first = page.locator(".answer")
        assert first.bounding_box()["y"] + first.bounding_box()["height"] < 800
        assert first.locator("dt").all_inner_texts() == ["Score (weighted F1)", "Cost to train", "Automatic"]
        assert (
            "A cheap tf-idf model" in first.inner_text()
            and report[1]["tasks"]["posts"]["chosen"] not in first.inner_text()
        )
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate(CUT_OFF) == []
        assert width < 1280 or page.evaluate(BROKEN_WORDS) == []


ONE = {"families": {"ngrams": FAMILIES["ngrams"]}, "combiners": []}
POINT = {"operating_point": {"label": "OAG", "precision": 0.9, "review": 0.3}}
CASES = {
    "no test split": (World(test=None), POINT, {}, "Dev guided the choice"),
    "unlabelled test": (
        World(test="unlabelled"),
        ONE | {"refit": True},
        {"refits": {"ngrams": World().bag("ngrams", 1)}},
        "Before the refit",
    ),
    "no members": (
        World(),
        POINT | {"ablation": {"family": "bert"}},
        {"bags": {}, "arms": {}},
        "No member has finished",
    ),
    "no linear member": (
        World(),
        {"combiners": []},
        {"bags": {"bert": World().bag("bert", 2)}},
        "no linear member",
    ),
    "one row": (World(rows=1), POINT, {}, "too few posts to judge"),
    "many classes, some absent": (
        World(rows=60, labels=tuple(f"class {n:02}" for n in range(40))),
        {},
        {},
        "20 commonest",
    ),
    "two tasks": (
        World(),
        ONE | {"tasks": {"a": {"train": "a.csv"}, "b": {"train": "b.csv"}}},
        {},
        "of each task",
    ),
}


@pytest.mark.parametrize(("world", "blocks", "parts", "words"), CASES.values(), ids=CASES)
def test_unusual_studies_get_a_report(world, blocks, parts, words, tmp_path, capfd, caplog):
    spec = make_spec(**blocks)
    results = written(tmp_path, spec, world.evidence(spec, **parts))
    assert words in (tmp_path / "report.html").read_text("utf-8")
    for name, task in results["tasks"].items():
        assert (tmp_path / f"predictions/{name}.csv").exists() == bool(world.test and task["chosen"])
    assert not (tmp_path / "submissions").exists()
    assert (capfd.readouterr().err, caplog.text) == ("", "")


def test_a_system_of_one_member_has_no_dissent(tmp_path):
    spec = make_spec(**ONE)
    written(tmp_path, spec, World().evidence(spec))
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Use the tf-idf model." in page and "Most confidently wrong" in page
    assert "of the members" not in page and "disagreed" not in page
