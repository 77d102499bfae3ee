import base64
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import scanpath as sp
from scanpath.datasets import simulated_groups


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text, self.data = [], "", {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, text):
        if self.cdata_elem is None:
            self.text += text
        elif self.elements[-1][1].get("type") == "application/json":
            self.data[self.elements[-1][1]["id"]] = json.loads(text)


@pytest.fixture(scope="module")
def analysis():
    return sp.analyze(simulated_groups((6, 6), n_stimuli=3, shift=2), random_state=4)


def test_the_parts_equal_their_functions(analysis):
    pd.testing.assert_frame_equal(analysis.comparison, sp.compare(analysis.data, random_state=4))
    pd.testing.assert_frame_equal(
        analysis.agreement.table, sp.consistency(analysis.data, random_state=4)
    )
    assert analysis.decoding.accuracy == sp.decode(analysis.data, random_state=4).accuracy


def test_the_page_and_the_files_hold_the_results(analysis, tmp_path):
    files = sp.report.write(analysis, tmp_path)
    assert sorted(files) == sorted(tmp_path.glob("[!.]*"))
    assert_allclose(
        pd.read_csv(tmp_path / "comparison.csv")["effect"], analysis.comparison["effect"]
    )
    assert list(sp.load_aois(tmp_path / "shared_aois.npz")) == [("1",), ("2",), ("3",)]

    page = Page(files[0].read_text(encoding="utf-8"))
    for value in analysis.agreement.table.query("metric == 'aoit'")["value"]:
        assert f"{100 * value:.1f} ±" in page.text
    assert f"{analysis.comparison['effect'][0]:.3f}" in page.text
    assert "random seed 4" in page.text
    links = [attributes.get(key, "#") for _, attributes in page.elements for key in ("src", "href")]
    assert all(link.startswith(("#", "data:")) for link in links)

    panel = page.data["stimulus-1"]["panels"][1]
    assert_allclose(np.array(panel["aois"])[:, :2], analysis.group_aois["2", "b"].means_, atol=0.5)
    cells = np.frombuffer(base64.b64decode(panel["points"]), np.uint8).reshape(-1, 2)
    points = analysis.data.select(stimulus=2, task="b").sequences().points
    assert_allclose((cells + 0.5) * (800, 600) / 256, points, atol=1.6)


def test_names_stay_text(tmp_path):
    name = '=1+<b>$\\x$</script><x-bad a="b"> {{7*7}} 日本\x07'
    frame = simulated_groups((3, 3), n_stimuli=2).to_frame()
    for column in ("stimulus", "subject", "task"):
        frame[column] = name + frame[column]
    frame[name] = frame.pop("task")
    data = sp.read(frame, image_size=(800, 600), pixels_per_degree=24)
    regions = sp.aoi.Regions({name: sp.aoi.Rectangle(0, 0, 400, 600)})
    files = sp.report.write(sp.analyze(data, name, aois=regions), tmp_path, title=name)

    page = Page(files[0].read_text(encoding="utf-8"))
    assert "x-bad" not in dict(page.elements)
    assert name + "a" in page.text
    assert page.data["shared"]["names"] == [name + "1", name + "2"]
    charts = [
        attributes["src"].partition(",")[2] for tag, attributes in page.elements if tag == "img"
    ]
    texts = [
        "".join(ElementTree.fromstring(base64.b64decode(chart)).itertext()) for chart in charts
    ]
    assert name[:12] in texts[0]
    for path in files[1:]:
        cells = pd.read_csv(path, header=None, dtype=str, keep_default_na=False).stack()
        assert not cells.str.startswith("=").any(), path


def test_the_smallest_study_says_what_it_cannot_do():
    data = sp.GazeData.from_paths([[(5, 5), (-1, 0)]], sp.Stimulus("a", 64, 48, 4))
    with pytest.warns(sp.ScanpathWarning, match="BIC"):
        result = sp.analyze(data)
    assert set(result.skipped) == {"agreement", "comparison", "decoding", "clustering"}
    text = Page(sp.report.to_html(result)).text
    assert "Fixations off the image1" in text
    assert "No stimulus was seen by two observers" in text
    assert "chosen by BIC" in text


def test_every_figure_draws_on_the_given_axes(analysis):
    def draw(function, *arguments):
        ax = Figure().subplots()
        assert function(*arguments, ax=ax) is ax
        return ax

    agreement = analysis.agreement
    rates = agreement.roc.query("task == 'b' and condition == 'agreement'")["detection_rate"]
    assert_allclose(draw(sp.plot.roc, agreement, "b").lines[0].get_ydata(), rates)
    legend = draw(sp.plot.scale_curves, agreement, "aois", "a").get_legend()
    assert legend.texts[-1].get_text() == "Scanpaths of b"
    points = draw(sp.plot.comparison, analysis.comparison, "saccades").collections[-1].get_offsets()
    assert points[0, 0] == analysis.comparison["effect"][1]
    assert len(draw(sp.plot.confusion, analysis.decoding).texts) == 4
    assert len(draw(sp.plot.clusters, analysis.clustering).patches) == 12
    one = sp.GazeData.from_paths([[(50.5, 10.5)]], sp.Stimulus("a", 300, 300, 10))
    density = draw(sp.plot.heatmap, one).images[0].get_array()
    assert np.unravel_index(density.argmax(), density.shape) == (10, 50)
    with pytest.raises(sp.InputError, match="'a', 'b'"):
        draw(sp.plot.roc, agreement)
    with pytest.raises(sp.InputError, match="one AOIModel"):
        draw(sp.plot.aois, analysis.group_aois)
