"""The pages, in headless Chromium. With SCREENSHOTS=FOLDER, each view is saved there."""

import json
import os
import shutil
import subprocess

import pytest

HTML = "</pre></script><img src=x onerror=\"document.title='broken'\"> & <b>bold</b>"
TASK = """[score]
edit = 'guess.sh'
run = 'sh guess.sh'
judge = 'cat {answer}'
generate = "sh -c 'echo $0 SEALED-MARK' {seed}"
"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    (folder / "project").mkdir()
    (folder / "project/hardwon.toml").write_text(TASK)
    (folder / "project/guess.sh").write_text("echo 1\n")
    return folder


def command(folder, *words):
    environment = {**os.environ, "HARDWON_HOME": str(folder / "home")}
    return {"args": ["hardwon", *words], "cwd": folder / "project", "env": environment}


def hardwon(folder, *words):
    done = subprocess.run(
        **command(folder, *words, "--json"), stdout=subprocess.PIPE, check=False
    )
    return json.loads(done.stdout)


def submit(folder, script, *words):
    (folder / "reply").write_text(f"```\n{script}\n```\n")
    return hardwon(folder, "submit", "../reply", "--parent", "best", *words)


@pytest.fixture(scope="module")
def report(folder):
    submit(folder, f"echo 2 # {HTML}", "--hypothesis", HTML)
    submit(folder, f"cat >&2 <<'END'\n{HTML}\nEND\nexit 1")
    submit(folder, "echo 3")
    assert hardwon(folder, "confirm")["verdict"] == "promoted"
    return hardwon(folder, "report")["report"]


def view(browser, path, name, scheme="light", width=1100):
    page = browser.new_page(
        color_scheme=scheme, viewport={"width": width, "height": 800}, offline=True
    )
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"file://{path}")
    assert requests == [f"file://{path}"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    if "SCREENSHOTS" in os.environ:
        page.screenshot(
            path=f"{os.environ['SCREENSHOTS']}/{name}-{scheme}-{width}.png",
            full_page=True,
        )
    return page


@pytest.mark.parametrize(
    ("scheme", "width"),
    [("light", 1100), ("dark", 1100), ("light", 360), ("dark", 360)],
)
def test_the_report_opens_with_its_verdict_in_the_readers_colours(
    browser, report, scheme, width
):
    page = view(browser, report, "run", scheme, width)
    assert page.inner_text("h1").startswith("Promoted: proposal 3 scores 2.0")
    assert page.locator(".lead").last.bounding_box()["y"] < 400
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (background == "rgb(255, 255, 255)") == (scheme == "light")
    assert page.locator("figure").count() == 3


def test_a_click_shows_a_candidate_and_its_html_stays_text(browser, report):
    page = view(browser, report, "run")
    assert not page.is_visible("#p1")
    page.locator("svg a[href='#p1']").first.click()
    page.locator("summary").nth(1).click()
    assert page.inner_text("#p1 blockquote") == HTML
    assert page.inner_text("#p1 .added").strip() == f"+echo 2 # {HTML}"
    assert HTML in page.locator("#p2 pre").first.inner_text()
    assert page.locator("img, script, pre b").count() == 0


def test_a_watched_page_follows_the_run_to_its_verdict(browser, folder, report):
    submit(folder, "echo 5", "--new")
    watch = command(folder, "report", "--watch", "--out", "../watched.html")
    with subprocess.Popen(**watch) as watcher:
        try:
            while not (folder / "watched.html").exists():
                assert watcher.poll() is None
            page = view(browser, folder / "watched.html", "watched")
            assert page.inner_text("h1").startswith("No verdict yet")
            hardwon(folder, "confirm")
            page.wait_for_selector("h1:has-text('Promoted')")
            assert watcher.wait(60) == 0
        finally:
            watcher.kill()


@pytest.mark.parametrize(
    ("family", "data", "drawing"),
    [
        (
            "tsp",
            {"coordinates": [[n * n % 97, n**3 % 61] for n in range(48)]},
            "The tour",
        ),
        (
            "scheduling",
            {"processing_times": [3, 9, 4, 7] * 5, "due_dates": list(range(5, 85, 4))},
            "The schedule",
        ),
    ],
)
def test_a_solution_is_drawn_beside_its_convergence(
    browser, folder, family, data, drawing
):
    (folder / "<i>.json").write_text(json.dumps({"family": family, "data": data}))
    options = ["--evaluations", "500", "--report", "../solved.html"]
    solved = hardwon(folder, "solve", family, "../<i>.json", *options)
    for scheme, width in [("light", 1100), ("dark", 360)]:
        page = view(browser, folder / "solved.html", family, scheme, width)
        assert page.inner_text("h1").startswith("Feasible")
        assert str(int(solved["objective"])) in page.inner_text("h1")
        assert page.locator("figcaption").first.inner_text().startswith(drawing)
        assert page.locator("figure").count() == 2 and page.locator("i").count() == 0
