"""scanpath demo"""

from pathlib import Path

from .._errors import InputError
from ._aoi import draw_aois
from ._options import Folder, Jobs, Json, Quiet
from ._output import make_folder, note, show_json, show_table
from ._predict import draw_prediction

_NOTICE_FILE = "SIMULATED.txt"
_NOTICE = "The observers in this demo are simulated. No person was recorded."


def demo(
    output: Folder = Path("scanpath-demo"),
    n_jobs: Jobs = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Run the whole pipeline on bundled photographs with simulated observers."""
    from ..aoi import discover_aois
    from ..datasets import simulated_study
    from ..io import write_csv, write_study
    from ..models import HOGDetector, MaxEntIRL

    make_folder(output)
    if any(output.iterdir()) and not (output / _NOTICE_FILE).exists():
        raise InputError(f"{output} holds other files. Choose a new folder with --output.")
    (output / _NOTICE_FILE).write_text(_NOTICE + "\n")
    note(_NOTICE)
    data = simulated_study()
    if not (output / "study").exists():
        write_study(data, output / "study")
    training, test = data.select(split="train"), data.select(split="test")

    found = discover_aois(test, n_jobs=n_jobs, progress=not quiet)
    write_csv(found.to_frame(), output / "aois.csv")
    pictures = draw_aois(found, test, output, -1, 2, quiet)

    bits = {}
    for model in (HOGDetector(), MaxEntIRL(cell_size=0.5, n_actions=300)):
        model.set_params(n_jobs=n_jobs, progress=not quiet).fit(training)
        model.save(output / f"{model.kind}.npz")
        bits[model.kind] = model.score(test)
        for name, stimulus in test.stimuli.items():
            prediction = model.predict(stimulus, task="detail")
            scanpaths = prediction.sample(3, 8, random_state=0)
            pictures += draw_prediction(prediction, scanpaths, output, f"{name[:-4]}_{model.kind}")

    if as_json:
        show_json({"simulated": True, "test_bits": bits, "pictures": pictures})
        return
    rows = [
        (f"AOIs of {name}, {task}", str(model.n_aois_)) for (name, task), model in found.items()
    ]
    rows += [(f"Bits per fixation on new images, {kind}", f"{bits[kind]:.2f}") for kind in bits]
    show_table(rows, ("With simulated observers", ""))
    print(f"Wrote {len(pictures)} pictures, two models and the simulated study to {output}")
