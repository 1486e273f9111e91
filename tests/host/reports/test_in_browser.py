"""The page, as Chromium shows and plays it."""

import html
import json
import os
import subprocess

import pytest

import evoboard
from report_runs import MARKUP, section

BROWSER = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
--disable-component-update --disable-sync --virtual-time-budget=20000 --dump-dom"


def in_browser(page, script, folder):
    """What an async function returns when Chromium runs it in the page."""
    probe = f"""<script>(async () => {{ {script} }})().catch(String).then(found => {{
        document.body.textContent = "FOUND" + JSON.stringify(found) + "FOUND"; }})</script>"""
    (folder / "probe.html").write_text(page + probe)
    flags = [*BROWSER.split(), f"--user-data-dir={folder / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags, (folder / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(dom.split("FOUND")[1]))


def test_the_page_plays_and_scrubs_in_a_browser(cart, tmp_path):
    report = evoboard.report(cart.folder)
    script = """
        const [median, worst] = document.querySelectorAll(".replay"), slider = median.querySelector("input");
        const look = () => [median.querySelector("output").textContent,
                            median.querySelector("[data-spans]").getBBox().x];
        const end = look();
        slider.value = 0; slider.dispatchEvent(new Event("input"));
        const start = look();
        median.querySelector("button").click();
        const label = median.querySelector("button").textContent;
        await new Promise(resolve => setTimeout(resolve, 15000));
        const played = look();
        document.querySelectorAll("nav input")[1].click();
        return {start, end, label, played, hidden: [median.hidden, worst.hidden],
                loaded: performance.getEntriesByType("resource").length};"""
    found = in_browser(report.html, script, tmp_path)
    assert found["start"][0] == "0.00 s"
    assert found["start"][1] != found["end"][1]
    assert (found["label"], found["played"]) == ("Pause", found["end"])
    assert (found["hidden"], found["loaded"]) == ([True, False], 0)
    assert section(report, "Replay").replays[1].timeline.clock[-1] == f"{cart.test.worst_case_cost:.2f} s"


def test_markup_in_names_stays_text(tank, tmp_path):
    report = evoboard.report(tank.folder)
    script = """return {title: document.title, heading: document.querySelector("h1").textContent,
        images: document.images.length, scripts: document.scripts.length,
        readout: document.querySelector("figure output").textContent,
        column: document.querySelector("[data-heading*=mean]").dataset.heading,
        scene: document.querySelector("figcaption b").textContent};"""
    found = in_browser(report.html, script, tmp_path)
    assert found["heading"] == found["scene"] == MARKUP
    assert found["title"].startswith(MARKUP)
    assert found["readout"].endswith(MARKUP)
    assert (found["images"], found["scripts"]) == (0, 2)
    assert MARKUP in found["column"]
    assert tmp_path / "replay.gif" in report.save_figures(tmp_path)


def test_nothing_sticks_out_of_a_narrow_page(tank, cart, tmp_path):
    script = """
        const frame = Object.assign(document.createElement("iframe"), {srcdoc: PAGE, width: 360});
        await new Promise(resolve => { frame.onload = resolve; document.body.append(frame); });
        const page = frame.contentDocument, box = each => each.getBoundingClientRect();
        const isOutside = (part, whole) => box(part).width
            && (box(part).left < box(whole).left - 1 || box(part).right > box(whole).right + 1);
        const parts = [...page.querySelectorAll("section :not(svg *, option)")];
        return [...parts.filter(each => isOutside(each, each.closest("section"))),
                ...parts.filter(each => each.clientWidth && each.scrollWidth > each.clientWidth + 1),
                ...[...page.querySelectorAll("text")].filter(each => isOutside(each, each.closest("figure"))),
               ].map(each => each.outerHTML.slice(0, 80));"""
    for run in (tank, cart):
        page = json.dumps(evoboard.report(run.folder).html).replace("<", "\\u003c")
        assert in_browser("<body>", script.replace("PAGE", page), tmp_path) == []


def test_the_picture_follows_controls_that_the_browser_restores(cart, tmp_path):
    script = """
        const [median, worst] = document.querySelectorAll(".replay");
        median.querySelector("input").value = 0;
        document.querySelectorAll("nav input")[1].checked = true;
        worst.querySelector(".compare input").checked = false;
        dispatchEvent(new Event("pageshow"));
        await new Promise(resolve => setTimeout(resolve, 100));
        const shown = replay => getComputedStyle(replay.querySelector(".overlay")).display;
        return [median.querySelector("output").textContent, worst.hidden, shown(median), shown(worst)];"""
    assert in_browser(evoboard.report(cart).html, script, tmp_path) == ["0.00 s", False, "inline", "none"]


def test_the_speed_control_sets_the_pace(cart, tmp_path):
    script = """
        const worst = document.querySelectorAll(".replay")[1], speed = worst.querySelector("select");
        document.querySelectorAll("nav input")[1].click();
        speed.value = [...speed.options].find(each => each.text.startsWith("1/2")).value;
        worst.querySelector("button").click();
        await new Promise(resolve => setTimeout(resolve, 2000));
        return parseFloat(worst.querySelector("output").textContent);"""
    assert in_browser(evoboard.report(cart).html, script, tmp_path) == pytest.approx(1, abs=0.1)
