import io
import re
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from PIL import Image, ImageSequence

import sgdlab
from sgdlab import Experiment, InputError, Method, Pin, Problem, landscape
from sgdlab.cli import main
from sgdlab.present.charts.results import charts_of
from sgdlab.present.exports.figures.sheet import sheet_of
from sgdlab.settings import OPENING
from sgdlab.settings.figure import FigureSettings
from sgdlab.settings.sweep import spaced
from sgdlab.studies.sweeps import Grid, Sweep

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # Matplotlib warns of missing glyphs and cramped layouts
SMALL = {"n": 50, "d": 3, "epochs": 5}
PROBLEM = Problem(sgdlab.simulate("ridge", n=50, d=3))
CROWD = tuple(Pin(Method(momentum=k / 10, sampling="reshuffle", average_from=0.5)) for k in range(8))


def runs(*methods):
    return [sgdlab.solve(PROBLEM, method, epochs=5) for method in methods]


RESULTS = {
    "opening": lambda: charts_of(sgdlab.compare(OPENING.replace(**SMALL, repeats=3, raw=True, show_steps=True))),
    "theory": lambda: charts_of(*runs(Method(), Method(step_scale=1e3)), theory=True, log_x=True, slopes=True),
    "nine methods": lambda: charts_of(sgdlab.compare(Experiment.of(SMALL, CROWD))),
    "a message": lambda: charts_of(sgdlab.compare(Experiment.of(SMALL | {"right": "holdout_rmse"}))),
    "heat map": lambda: charts_of(sgdlab.sweep(PROBLEM, over={"step": [0.01, 0.1, 9], "batch": range(1, 9)}, epochs=5)),
    "choice": lambda: charts_of(sgdlab.sweep(PROBLEM, over={"algorithm": ["sgd", "gd"]}, epochs=5, repeats=3)),
    "tuning": lambda: charts_of(sgdlab.tune(PROBLEM, [Method(), Method("gd")], epochs=5)),
    "all algorithms": lambda: charts_of(Sweep(Grid(Experiment.of(SMALL), {"algorithm": spaced("algorithm")}))),
    "weights": lambda: charts_of(*runs(Method(), Method("gd")), picture="weights"),
    "eigenvectors": lambda: charts_of(*runs(Method(), Method("gd")), picture="eigenvectors"),
    "relief": lambda: charts_of(landscape.race(race_steps=10), three_d=True),
    "arrows": lambda: charts_of(landscape.race(race_steps=10), chart="step", step=2),
    "projection": lambda: charts_of(landscape.project(*runs(Method(average_from=0.5), Method("gd")))),
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_kind_of_chart_fits_on_each_sheet(name):
    charts = RESULTS[name]()
    for preset, smallest in (("slide", 11), ("paper", 6)):
        with sheet_of(charts, FigureSettings(preset)) as (sheet, _):
            sheet.draw_without_rendering()
            box, (width, height) = sheet.get_tightbbox(), sheet.get_size_inches()
            assert min(box.x0, box.y0, width - box.x1, height - box.y1) > -0.02
            assert min(text.get_fontsize() for text in sheet.findobj(mpl.text.Text) if text.get_text()) >= smallest


def test_the_lines_hold_the_runs_and_differ_without_colour():
    drawn = runs(Method(), Method("gd"), Method("saga"))
    with sheet_of(charts_of(*drawn), FigureSettings()) as (sheet, [chart]):
        lines = chart.axes.lines[2::-1]
        assert all(np.array_equal(line.get_ydata(), run.gap) for line, run in zip(lines, drawn, strict=True))
        assert len({line.get_marker() for line in lines}) == 3 and len({line.get_linestyle() for line in lines}) > 1
        assert chart.axes.get_yscale() == "log" and "n = 50" in sheet.get_supxlabel()


def test_a_run_that_blows_up_leaves_through_the_top():
    tame, wild = runs(Method(), Method(step_scale=100))
    with sheet_of(charts_of(tame, wild), FigureSettings()) as (_, [chart]):
        low, high = chart.axes.get_ylim()
        assert tame.gap.min() / 10 < low < tame.gap.min() and tame.gap[0] < high < 1e4 * tame.gap[0] < wild.gap.max()


def test_users_text_stays_text_and_their_matplotlib_settings_stay_theirs(tmp_path):
    name = r"_$\frac{$ <b>a</b> & %{x} -->"
    with mpl.rc_context({"text.usetex": True, "font.size": 3}):
        with sheet_of(charts_of(*runs(Method()), labels=[name]), FigureSettings(stamp=False)) as (sheet, _):
            assert [text.get_text() for text in sheet.legends[0].texts] == [name] and not sheet.get_supxlabel()
        sgdlab.save_figure(runs(Method()), tmp_path / "a.svg", labels=[name])
        assert mpl.rcParams["font.size"] == 3
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize("command", [["run"], ["sweep", "--over", "momentum=0,0.5"], ["tune"]])
def test_each_command_writes_each_format(command, tmp_path):
    files = [tmp_path / f"figure.{kind}" for kind in ("pdf", "svg", "PNG")]
    outs = [f"--out={file}" for file in files]
    assert main([*command, "--n=50", "--d=3", "--epochs=3", "--preset=paper", *outs]) == 0
    pdf = files[0].read_bytes()
    assert float(re.search(rb"/MediaBox \[ 0 0 (\S+)", pdf)[1]) == pytest.approx(3.4 * 72) and b"/Type3" not in pdf
    assert "SGD Lab | model" in files[1].read_text() and Image.open(files[2]).width == 2040


def test_the_stamp_can_be_switched_off_but_only_for_a_figure(tmp_path, capsys):
    assert main(["run", "--n=50", "--no-stamp", f"--out={tmp_path / 'a.svg'}"]) == 0
    assert "SGD Lab" not in (tmp_path / "a.svg").read_text()
    assert main(["run", "--no-stamp"]) == 2 and "are for a figure" in capsys.readouterr().err


def test_a_race_is_a_looping_animation_whose_paths_grow(tmp_path):
    sgdlab.save_figure(landscape.race(racers="gd", race_steps=8), tmp_path / "race.gif")
    with Image.open(io.BytesIO((tmp_path / "race.gif").read_bytes())) as gif:
        assert (gif.size, gif.n_frames, gif.info["loop"]) == ((1280, 720), 9, 0)
        coloured = []
        for frame in (0, 2, 8):
            gif.seek(frame)
            pixels = np.asarray(gif.convert("RGB"), int)
            coloured.append((np.ptp(pixels, axis=2) > 100).sum())
    assert coloured[0] < coloured[1] < coloured[2] and list(pixels[0, 0]) == [255] * 3


def test_a_decision_boundary_is_saved_as_it_forms(tmp_path):
    flags = ["--dataset=moons", "--algorithm=gd", "--epochs=2", "--picture=boundary", f"--out={tmp_path / 'a.gif'}"]
    assert main(["run", *flags]) == 0
    with Image.open(tmp_path / "a.gif") as gif:
        first, _, last = (np.asarray(frame.convert("L")) for frame in ImageSequence.Iterator(gif))
    assert (first != last).mean() > 0.2  # the shading, not just the clock


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.jpg", {}, "no known format"),
        ("a.gif", {}, "Only a landscape"),
        ("a.pdf", {"preset": "poster"}, "use slide, paper"),
        ("a.pdf", {"metric": "gaps"}, "Did you mean 'gap'"),
    ],
)
def test_a_bad_request_says_why_and_leaves_the_file_alone(tmp_path, name, options, message):
    (file := tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=message):
        sgdlab.save_figure(runs(Method()), file, **options)
    assert file.read_text() == "old" and list(tmp_path.iterdir()) == [file]


def test_matplotlib_loads_only_when_a_figure_is_saved():
    code = (
        "import sys, sgdlab.ui.figures, sgdlab.cli as cli; cli.main(['run', '--n=20']);"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_the_landscape_page_saves_a_figure_and_an_animation(visit):
    page = visit("/landscape?race_steps=5")
    page.get_by_text("Figure for a slide or a paper").click()
    with page.expect_download() as download:
        page.locator(".st-key-figure-landscape-png").get_by_role("button").click()
    assert Image.open(download.value.path()).size == (1920, 1080)
    page.get_by_role("button", name="Make an animation").click()
    with page.expect_download(timeout=90_000) as download:
        page.get_by_role("button", name="Save the GIF").click(timeout=90_000)
    assert Image.open(download.value.path()).n_frames == 6
