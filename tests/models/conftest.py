import pytest

import scanpath as sp


@pytest.fixture(scope="session")
def trained(squares):
    models = (
        sp.HOGDetector(),
        sp.MaxEntIRL(cell_size=0.5, n_actions=150),
        sp.GazePredictor(init=None, n_epochs=25),
    )
    return {model.kind: model.fit(squares.select(split="train")) for model in models}


@pytest.fixture(params=["detector", "irl", "gaze"])
def model(request, trained):
    return trained[request.param]


@pytest.fixture
def stimulus(squares):
    return squares.stimuli["15.png"]
