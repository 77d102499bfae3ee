"""scanpath demo"""

from pathlib import Path

from ._analyze import show_results
from ._aoi import PICTURE_PATTERN, draw_aois
from ._options import Folder, Jobs, Json, Overwrite, Quiet
from ._output import note, show_json
from ._predict import PICTURE_PATTERNS, draw_prediction

_NOTICE_FILE = "SIMULATED.txt"
_LEARNED = "trained on simulated observers who seek contrast"
_NOTICE = "The observers in this demo are simulated. No person was recorded."


def demo(
    output: Folder = Path("scanpath-demo"),
    n_jobs: Jobs = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Run the whole pipeline on bundled photographs with simulated observers."""
    from .. import report
    from .._storage import ResultsFolder
    from ..analysis import analyze
    from ..datasets import export_names, simulated_study, write_exports
    from ..io import STUDY_FILES, write_study
    from ..models import HOGDetector, MaxEntIRL, load_model
    from ..report import FILES

    data = simulated_study()
    parts = {"study": STUDY_FILES, "recorded": export_names(data), "analysis": FILES["analyze"]}
    names = [f"{part}/{name}" for part, files in parts.items() for name in files]
    results = ResultsFolder(
        output,
        "demo",
        [_NOTICE_FILE, "detector.npz", "irl.npz", *names],
        patterns=["study/images/*", PICTURE_PATTERN, *PICTURE_PATTERNS],
        overwrite=overwrite,
    )
    note(_NOTICE)
    with results.staged() as folder:
        (folder / _NOTICE_FILE).write_text(_NOTICE + "\n")
        write_study(data, folder / "study")
        write_exports(data, folder / "recorded")
        training, test = data.select(split="train"), data.select(split="test")

        analysis = analyze(data, n_jobs=n_jobs, progress=not quiet)
        title = "Demo with simulated observers"
        page = report.write(analysis, folder / "analysis", title=title, n_jobs=n_jobs)[0]
        pictures = draw_aois(analysis.group_aois, data, folder, 4, 2, quiet)

        bits = {}
        for model in (HOGDetector(), MaxEntIRL(cell_size=0.5, n_actions=300)):
            model.set_params(n_jobs=n_jobs, progress=not quiet).fit(training)
            model.save(folder / f"{model.kind}.npz")
            bits[model.kind] = model.score(test)
            for name, stimulus in test.stimuli.items():
                prediction = model.predict(stimulus, task="detail")
                scanpaths = prediction.sample(3, 8, random_state=0)
                stem, remark = f"{name[:-4]}_{model.kind}", f" ({model.kind}, {_LEARNED})"
                pictures += draw_prediction(prediction, scanpaths, folder, stem, remark)

        shipped = load_model("default").set_params(n_jobs=n_jobs)
        for name, stimulus in test.stimuli.items():
            prediction = shipped.predict(stimulus)
            scanpaths, remark = (
                prediction.sample(3, 8, random_state=0),
                " (shipped model, trained on people)",
            )
            pictures += draw_prediction(
                prediction, scanpaths, folder, f"{name[:-4]}_shipped", remark
            )
    page, *pictures = results.final([page, *pictures])

    if as_json:
        show_json({"simulated": True, "test_bits": bits, "pictures": pictures, "report": page})
        return
    show_results(analysis)
    for kind, value in bits.items():
        print(f"Prediction on new images, {kind}: {value:.2f} bits per fixation")
    print(f"Wrote {len(pictures)} pictures, two models and the simulated study to {output}")
    print(f"Open {page}")
