"""Backbones: which may be opened, how each is fed, and what a saved model says of them."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import scanpath as sp
from scanpath.cli import main
from scanpath.models import DeepFeatures
from scanpath.models._load import needs_backbone
from scanpath.models.gaze import _deep

torch = pytest.importorskip("torch", reason="needs the deep extra")
transformers = pytest.importorskip("transformers", reason="needs the deep extra")

TINY = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
VISION = TINY | {"image_size": 32, "patch_size": 8}
MEAN, SPREAD = [0.2, 0.5, 0.6], [0.1, 0.5, 0.9]
IMAGE = np.random.default_rng(0).integers(256, size=(24, 40, 3), dtype=np.uint8)  # 3 by 5 patches


def backbone(folder, kind="vit", *, preprocessor=True):
    if kind not in transformers.CONFIG_MAPPING:
        pytest.skip(f"this transformers has no {kind}")
    settings = {
        "clip": {"text_config": TINY, "vision_config": VISION},
        "siglip": {"text_config": TINY, "vision_config": VISION},
        "swin": {"embed_dim": 8, "depths": [1, 1], "num_heads": [1, 1]},
    }.get(kind, VISION)
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **settings))
    model.save_pretrained(folder)
    if preprocessor:
        moments = {"image_mean": MEAN, "image_std": SPREAD}
        (folder / "preprocessor_config.json").write_text(json.dumps(moments))
    return model.eval()


def tokens(folder, image=IMAGE, **options):
    return DeepFeatures(str(folder), n_patches=image[::8, ::8, 0].size, **options)(image, 8)[0]


def header_of(path):
    with np.load(path) as file:
        return json.loads(file["header"].tobytes())


def fitted(features, **options):
    stimulus = sp.Stimulus("a", 40, 24, 8, image=IMAGE)
    data = sp.GazeData.from_paths([[(5, 5), (30, 9), (12, 20)]], stimulus)
    return sp.GazePredictor(features, **{"init": None, "n_epochs": 2} | options).fit(data)


def saliency(model):
    return model.predict(IMAGE, pixels_per_degree=8).saliency


@pytest.mark.parametrize("kind", [*_deep._ADAPTING, *_deep._ASKED, "clip", "siglip"])
def test_each_token_lies_where_its_patch_does(kind, tmp_path):
    backbone(tmp_path, kind)
    changed = IMAGE.copy()
    changed[8:16, 24:32] = 255 - changed[8:16, 24:32]
    moved = np.abs(tokens(tmp_path, changed) - tokens(tmp_path)).sum(axis=2)
    assert moved.shape == (3, 5)
    assert np.unravel_index(moved.argmax(), moved.shape) == (1, 3)
    assert_array_equal(tokens(tmp_path), tokens(tmp_path))


@pytest.mark.parametrize("kind", ["vit", "deit", "dinov2", "clip", "siglip"])
def test_a_backbone_gets_its_own_weights_and_normalisation(kind, tmp_path):
    model = backbone(tmp_path, kind)
    image = np.random.default_rng(1).integers(256, size=(32, 32, 3), dtype=np.uint8)
    batch = torch.tensor((image / 255 - MEAN) / SPREAD).float().permute(2, 0, 1)[None]
    if kind in ("clip", "siglip"):
        model = model.vision_model
    blocks = [module for module in model.modules() if type(module).__name__.endswith("Layer")]
    outputs = []
    blocks[-1].register_forward_hook(lambda module, given, output: outputs.append(output))
    with torch.no_grad():
        model(batch)
    expected = torch.layer_norm(outputs[0][0].reshape(-1, 16)[-16:], (16,))
    assert_allclose(tokens(tmp_path, image)[..., -16:].reshape(16, 16), expected, atol=1e-3)


def test_unusable_backbones_are_refused(tmp_path):
    backbone(tmp_path / "swin", "swin")
    with pytest.raises(sp.InputError, match=r"one grid of patches.*'swin'"):
        tokens(tmp_path / "swin")
    backbone(tmp_path / "vit", preprocessor=False)
    with pytest.raises(sp.InputError, match=r"preprocessor_config\.json"):
        tokens(tmp_path / "vit")
    backbone(tmp_path / "cut")
    (tmp_path / "cut" / "model.safetensors").write_bytes(b"cut off")
    with pytest.raises(sp.InputError, match="Cannot open the backbone"):
        tokens(tmp_path / "cut")


def test_a_saved_model_does_not_name_its_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    backbone(tmp_path / "alice" / "secret")
    for name in ("alice/secret", tmp_path / "alice" / "secret"):  # the first looks like the hub's
        model = fitted(DeepFeatures(name, n_patches=15))
        model.save("model.npz")
        assert "secret" not in json.dumps(header_of("model.npz"))
        assert needs_backbone("model.npz")
        with pytest.raises(sp.InputError, match=r"from a local folder.*backbone="):
            sp.load_model("model.npz")
        assert_array_equal(saliency(sp.load_model("model.npz", backbone=name)), saliency(model))


def test_a_file_cannot_choose_what_is_downloaded(tmp_path, monkeypatch):
    backbone(tmp_path / "vit")
    model = fitted(DeepFeatures(str(tmp_path / "vit"), n_patches=15))
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: "config.json")
    model.set_params(features=DeepFeatures("someone/vit", n_patches=15)).save(tmp_path / "a.npz")
    monkeypatch.setattr(_deep, "_load", lambda *_: pytest.fail("a backbone was opened"))
    with pytest.raises(sp.InputError, match=r"'someone/vit'.*backbone="):
        sp.load_model(tmp_path / "a.npz")
    named = sp.load_model(tmp_path / "a.npz", features=DeepFeatures("mine/vit", n_patches=15))
    assert named.features.backbone == "mine/vit"


def test_the_default_backbone_is_asked_for_at_one_commit(tmp_path, monkeypatch):
    model, revisions = backbone(tmp_path, "dinov2"), []
    for owner, method, result in [
        (transformers.AutoConfig, "from_pretrained", model.config),
        (transformers.AutoModel, "from_pretrained", model),
        (transformers.ImageProcessingMixin, "get_image_processor_dict", ({}, {})),
    ]:

        def answer(name, *, revision, result=result, **_):
            revisions.append(revision)
            return result

        monkeypatch.setattr(owner, method, answer)
    for name in ("_load", "_moments"):  # without their caches
        monkeypatch.setattr(_deep, name, getattr(_deep, name).__wrapped__)
    assert not needs_backbone("deep")
    sp.load_model("deep").features(IMAGE, 8)
    assert revisions == ["ed25f3a31f01632728cabb09d1542f84ab7b0056"] * 3


def test_a_version_1_model_and_its_children_keep_imagenets_normalisation(tmp_path):
    backbone(folder := tmp_path / "vit")
    features = DeepFeatures(str(folder), n_patches=15)
    then = DeepFeatures(str(folder), n_patches=15, normalization="imagenet")
    model = fitted(then)
    model.save(old := tmp_path / "old.npz")
    header = header_of(old) | {"version": 1}
    header["settings"]["features"] = {"backbone": str(folder), "n_patches": 15}
    text = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(old, header=text, thumbnails=np.zeros((1, 256), np.uint8), **model._arrays())

    with pytest.raises(sp.InputError, match="backbone="):
        sp.load_model(old)
    opened = sp.load_model(old, features=features)
    opened.save(tmp_path / "new.npz")
    for same in opened, sp.load_model(tmp_path / "new.npz", backbone=folder):
        assert_array_equal(saliency(same), saliency(model))
    assert_array_equal(saliency(fitted(features, init=old)), saliency(fitted(then, init=model)))
    assert not np.array_equal(saliency(fitted(features)), saliency(model))


@pytest.mark.parametrize("command", ["predict study/images/b.png", "evaluate study"])
def test_commands_open_the_backbone_that_the_user_names(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    backbone(tmp_path / "vit")
    fitted(DeepFeatures("vit", n_patches=15)).save("model.npz")
    stimulus = sp.Stimulus("b", 40, 24, 8, image=255 - IMAGE)
    sp.io.write_study(sp.GazeData.from_paths([[(5, 5), (30, 9)]] * 2, stimulus), "study")
    for options, status in ([], "2"), (["--backbone", "vit"], "0"):
        with pytest.raises(SystemExit, match=status):
            main([*command.split(), "-m", "model.npz", *options])
    assert "as --backbone" in capsys.readouterr().err
