"""All clips here are simulated, unless a test takes `real_data`."""

import json
import pickle

import card_matching
import cv2
import numpy as np
import pandas as pd
import pytest
import robot_control
import viewing_strategies
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import scanpath as sp
from scanpath.behavior import BehaviorLearner, Clip, MotionFeatures, load_policy
from scanpath.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::scanpath.ScanpathWarning")

MOVES = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "still": (0, 0)}


def pan(rng, move, speed=2, n_frames=6):
    texture = 128 + 300 * ndimage.gaussian_filter(rng.normal(size=(120, 140)), 2.5)
    dx, dy = speed * np.array(MOVES[move])
    frames = [np.roll(texture, (t * dy, t * dx), (0, 1))[:64, :80] for t in range(n_frames)]
    return np.array(frames).clip(0, 255).astype(np.uint8)


def steps(rng, move, spread=0.4):
    return rng.normal(MOVES[move], spread, (rng.integers(8, 14), 2))


def log_of(rng, make=steps, n=15, right=None, n_tries=2, payoffs=(0, 1)):
    right = right or dict(zip(MOVES, MOVES, strict=True))
    clips = [(make(rng, move), right[move]) for move in list(right) * n]
    return pd.DataFrame(
        {"clip": clip, "action": action, "reward": payoffs[action == wanted]}
        for clip, wanted in clips
        for action in rng.choice(sorted(set(right.values())), n_tries, replace=False).tolist()
    )


@pytest.mark.parametrize("projection", ["plain", "probabilistic"])
def test_flow_is_in_half_axes_with_y_down(rng, projection):
    features = MotionFeatures(projection=projection, rescale=False)
    for move, expected in ("right", [3 / 40, 0]), ("up", [0, -3 / 32]), ("still", [0, 0]):
        flow = features(pan(rng, move, 3)).dynamics.mean(axis=0)
        shift = flow[[0, 3]] + (flow[6:] if projection == "plain" else 0)
        assert_allclose(shift, expected, atol=0.006)


def test_a_blank_frame_says_nothing(rng):
    features = MotionFeatures(projection="probabilistic", rescale=False)
    blank, textured = features(np.zeros((3, 40, 40))), features(pan(rng, "up"))
    assert blank.noise[0, 0, 0] > 1000 * textured.noise[0, 0, 0]


def test_boxes_pick_the_region(rng):
    frames = np.concatenate([pan(rng, "up"), pan(rng, "right")], axis=2)
    features = MotionFeatures(image_order=2, rescale=False)
    following = [[88 + 2 * t, 8, 48, 48] for t in range(6)]
    for boxes, expected in ([8, 8, 48, 48], [0, -2 / 24]), (following, [2 / 24, 0]):
        motion = features(Clip(frames, boxes))
        assert_allclose(motion.dynamics[:, 6:].mean(axis=0), expected, atol=0.01)
    assert motion.configuration.std(axis=0).max() < 1e-6  # the box holds the same picture


def test_every_source_gives_the_same_motion(rng, tmp_path):
    frames = pan(rng, "left", n_frames=12)
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(tmp_path / f"frame{number}.png")
    np.save(tmp_path / "a.npy", frames)
    write_video(tmp_path / "a.avi", frames, "FFV1")
    expected = MotionFeatures()(frames).dynamics
    colored = frames[..., None].repeat(3, 3)
    for source in tmp_path, tmp_path / "a.npy", tmp_path / "a.avi", frames / 255, list(colored):
        assert_array_equal(MotionFeatures()(source).dynamics, expected)
        assert_array_equal(MotionFeatures()(Clip(source)).dynamics, expected)


def write_video(path, frames, codec="mp4v"):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 25, frames.shape[:0:-1])
    for frame in frames:
        writer.write(frame[..., None].repeat(3, 2))
    writer.release()
    return path


@pytest.mark.parametrize("n_behaviors", [1, 2, 8])
def test_the_number_of_behaviours_settles(rng, n_behaviors):
    policy = BehaviorLearner(n_behaviors).fit(log_of(rng))
    assert policy.n_behaviors_ == 4
    assert_allclose(policy.to_frame().value, 0.9, atol=0.1)  # each decision stands alone
    assert [policy.act(steps(rng, move)) for move in MOVES] == list(MOVES)


def test_the_posterior_never_falls(rng):
    log = log_of(rng, lambda rng, move: steps(rng, move, 2))
    trace = BehaviorLearner(3, adapt=False, prior_frames=2).fit(log).log_posteriors_
    assert len(trace) > 2
    assert np.diff(trace).min() > -1e-9


def test_differences_without_value_are_merged(rng):
    right = {"left": 7, "right": 7, "up": 8}
    policy = BehaviorLearner().fit(log_of(rng, right=right))
    assert policy.n_behaviors_ == 2
    assert {move: policy.act(steps(rng, move)) for move in right} == right


def test_chance_rewards_carve_no_behaviours(rng):
    log = log_of(rng, n=30)
    with pytest.warns(sp.ScanpathWarning, match="ignores them"):
        policy = BehaviorLearner().fit(log.assign(reward=rng.integers(2, size=len(log))))
    assert policy.n_behaviors_ == 1


SIDES = {"left": "left", "right": "right"}


@pytest.mark.parametrize("noise", [0, 0.01])
def test_rare_penalties_count(rng, noise):
    log = log_of(rng, n=100, right=SIDES)
    punished = (log.reward == 0) & (rng.random(len(log)) < 0.15)
    log["reward"] = rng.normal(0, noise, len(log)) - punished * rng.uniform(1, 5, len(log))
    policy = BehaviorLearner(2).fit(log)
    assert [policy.act(steps(rng, move)) for move in SIDES] == list(SIDES)


def test_one_states_rewards_do_not_drown_anothers(rng):
    low, high = (log_of(rng, right=SIDES, payoffs=(0, most)) for most in (1, 1000))
    low = low[(low.action == "left") | (low.index % 3 == 0)]
    log = pd.concat([low.assign(state=-1), high.assign(state=1)])
    policy = BehaviorLearner(2).fit(log)
    assert [policy.act(steps(rng, move), -1) for move in SIDES] == list(SIDES)
    assert policy.to_pomdp(log).states[0] == "-1-behavior0"
    with pytest.raises(sp.InputError, match="repeat must be a dict"):
        policy.to_pomdp(log, repeat=["again"])


def test_stacked_clips_of_one_step(rng, tmp_path):
    log = log_of(rng, lambda rng, move: steps(rng, move, 0.2)[:1], right=SIDES, n_tries=1)
    columns = {name: np.array(list(column)) for name, column in log.items()}
    policy = BehaviorLearner(features=MotionFeatures(rescale=np.True_)).fit(columns)
    assert [policy.act([MOVES[move]]) for move in SIDES] == list(SIDES)
    policy.save(tmp_path / "policy.npz")
    with pytest.raises(sp.InputError, match="columns of one length"):
        policy.fit(columns | {"reward": [0, 1]})


@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1)])
def test_a_bar_on_a_flat_background_moves(axes):
    frames = np.zeros((5, 48, 48), np.uint8)
    for t, frame in enumerate(frames):
        frame[:, 15 + 2 * t : 25 + 2 * t] = 255
    flow = MotionFeatures(0, rescale=False)(frames.transpose(axes)).dynamics.mean(axis=0)
    along, across = (flow[:2] + flow[2:])[:: axes[2] - axes[1]]
    assert along > 0.01 > abs(across)


def test_a_small_blob_moves_among_noise(rng):
    y, x = np.mgrid[:120, :160]

    def shift(dx, dy):
        squares = [(x - 70 - dx * t) ** 2 + (y - 50 - dy * t) ** 2 for t in range(8)]
        frames = 60 + 150 * np.exp(-np.array(squares) / 50) + rng.normal(0, 8, (8, 120, 160))
        flow = MotionFeatures(rescale=False)(frames.clip(0, 255).astype(np.uint8)).dynamics
        return flow[:, [0, 3]]

    (right, aside), (_, down) = shift(2, 0).T, shift(0, 2).T
    assert min(right.min(), down.min()) > 3 * abs(aside).mean()
    assert not shift(0, 0).any()


def test_flicker_is_not_motion(rng):
    frames = np.repeat(ndimage.gaussian_filter(rng.normal(120, 150, (1, 64, 64)), 2), 8, axis=0)
    for t, frame in enumerate(frames):
        frame[26:38, 15 + 2 * t : 27 + 2 * t] = 220
    steady, flickering = (
        MotionFeatures(rescale=False)((frames + offsets).astype(np.uint8)).dynamics[:, 0]
        for offsets in (0, np.resize([4, -4], (8, 1, 1)))
    )
    assert steady.min() > 0.003
    assert_allclose(flickering, steady, rtol=0.3)


def test_a_zoom_of_the_whole_frame_keeps_its_size(rng):
    texture = ndimage.gaussian_filter(rng.normal(128, 200, (96, 96)), 2)
    zooms = [(np.indices((96, 96)) - 47.5) / 1.03**t + 47.5 for t in range(4)]
    frames = np.array([ndimage.map_coordinates(texture, places) for places in zooms])
    flow = MotionFeatures(rescale=False)(frames.clip(0, 255).astype(np.uint8)).dynamics.mean(axis=0)
    assert np.sort(flow)[-2:] == pytest.approx([0.03, 0.03], rel=0.2)


def test_the_plot_shows_a_moving_background(rng):
    policy = BehaviorLearner(2, n_dynamics=1).fit(log_of(rng, pan, 6, SIDES))
    for behavior, ax in enumerate(sp.plot.behaviors(policy, figure=Figure()).axes):
        direction = MOVES[policy.action_for(behavior)][0]
        assert (direction * ax.collections[0].U).min() > 0.5


@pytest.mark.parametrize("projection", ["plain", "probabilistic"])
def test_frames_with_a_still_behaviour(rng, tmp_path, projection):
    features = MotionFeatures(image_order=1, projection=projection)
    policy = BehaviorLearner(features=features).fit(log_of(rng, pan, 10, n_tries=4))
    policy.save(tmp_path / "policy.npz")
    clips = [pan(rng, move) for move in MOVES]
    assert [policy.act(clip) for clip in clips] == list(MOVES)
    for copy in load_policy(tmp_path / "policy.npz"), pickle.loads(pickle.dumps(policy)):
        assert_array_equal(copy.predict_proba(clips[0]), policy.predict_proba(clips[0]))
        pd.testing.assert_frame_equal(copy.to_frame(), policy.to_frame())
    assert clone(policy).features == features
    assert len(sp.plot.behaviors(policy, figure=Figure()).axes) == 4 * 5


def test_later_rewards_count_and_untried_actions_are_never_chosen(rng):
    rows = []
    for episode in range(80):
        move, action = rng.choice(["left", "right"], 2)
        rows.append((episode, "door", steps(rng, move), action, 0))
        room = "gold" if move == action else "empty"
        rows.append((episode, room, steps(rng, "still"), "take", 5 if room == "gold" else -1))
    log = pd.DataFrame(rows, columns=["Episode", "State", "Clip", "Action", "Reward"])
    with pytest.warns(sp.ScanpathWarning, match="5 pairs"):
        policy = BehaviorLearner().fit(log)
    assert policy.n_behaviors_ == 3
    assert [policy.act(steps(rng, move), "door") for move in ("left", "right")] == ["left", "right"]
    assert policy.act(steps(rng, "left"), "empty") == "take"
    assert policy.to_frame().query("state == 'door'").value.max() == pytest.approx(4.75, abs=0.2)
    with pytest.raises(sp.InputError, match="state must be one of 'door'"):
        policy.act(steps(rng, "left"))


def test_an_agent_asks_again_where_behaviours_look_alike(rng):
    def blurred(rng, move):
        return steps(rng, move) + rng.normal(0, 1, 2)

    options = {"make": blurred, "n": 60, "right": {"left": "l", "right": "r"}, "payoffs": (-5, 1)}
    learner = BehaviorLearner(2, adapt=False).fit(log_of(rng, **options))
    held_out = log_of(rng, **options)
    agent = learner.plan(held_out, repeat={"again": -0.05})
    by_grade = agent.model.emissions[[0]].toarray()[0, :6].reshape(2, 3)
    assert by_grade[0].sum() == pytest.approx(0.84, abs=0.12)
    mistaken = by_grade[1] / by_grade.sum(axis=0)
    assert mistaken[0] < 0.15 < 0.25 < mistaken[2]
    left, right = np.full((9, 2), [-1, 0]), np.full((9, 2), [1, 0])
    assert [agent.act(left), agent.act(right)] == ["again", "again"]
    answers = [agent.act(right) for _ in range(8)]
    assert set(answers) == {"again", "r"}
    assert answers[answers.index("r") + 1] == "again"  # a new episode
    assert learner.plan(held_out, repeat={"again": -0.05}, method="mdp").act(left) == "l"


def test_an_agent_asks_again_only_when_a_clip_is_in_doubt(rng):
    def blurred(rng, move):
        return steps(rng, move) + rng.normal(0, 0.5, 2)

    options = {"make": blurred, "n": 80, "right": {"left": "l", "right": "r"}, "payoffs": (-5, 1)}
    learner = BehaviorLearner(2, adapt=False).fit(log_of(rng, **options))
    agent = learner.plan(log_of(rng, **options), repeat={"again": -0.2})
    clear, vague = np.full((9, 2), [-1.2, 0]), np.full((9, 2), [-0.1, 0])
    assert agent.observe(clear) == f"behavior{learner.predict(clear)}"
    assert agent.observe(vague).endswith("-doubtful")
    assert [agent.act(clip) for clip in (clear, vague, clear)] == ["l", "again", "l"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda log: log.assign(reward=0), "Every reward in the log is 0"),
        (lambda log: log.drop(columns="reward"), "no column 'reward'"),
        (lambda log: log.assign(reward=log.reward.mask(log.index == 3)), "row 3, column 'reward'"),
        (lambda log: log.assign(action="a"), "at least two actions"),
        (lambda log: log.assign(next_state="a"), "needs a state column"),
        (lambda log: log.assign(clip=[f"{i}.mp4" for i in log.index]), r"Clip 0\.mp4 does not"),
        (lambda log: log.assign(clip=[np.ones((1, 9, 9)) for _ in log.index]), "2 frames"),
        (
            lambda log: log.assign(clip=[np.ones((3, 1 + i % 2)) for i in log.index]),
            "same features",
        ),
    ],
)
def test_bad_logs(rng, change, message):
    with pytest.raises(sp.InputError, match=message):
        BehaviorLearner().fit(change(log_of(rng, n=2)))


def test_command_line(rng, tmp_path, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["behavior", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    def record(rng, move):
        return write_video(tmp_path / f"{rng.integers(10**9)}.mp4", pan(rng, move)).name

    log = log_of(rng, record, 8, {"left": "007", "still": "none"})
    log.rename(columns=str.upper).to_csv(tmp_path / "log.csv", sep=";", index=False)
    policy = tmp_path / "policy.npz"
    assert run("learn", tmp_path / "log.csv", "-o", policy, "--plots", tmp_path)[0] == 0
    assert (tmp_path / "policy.png").exists()
    clips = [tmp_path / record(rng, move) for move in ("left", "still")]
    decisions = json.loads(run("act", policy, *clips, "--json")[1])["decisions"]
    assert [decision["action"] for decision in decisions] == ["007", "none"]
    clips[0].write_bytes(b"not a video")
    status, _, message = run("act", policy, clips[0])
    assert (status, "is damaged, or is not a video" in message) == (2, True)


@pytest.mark.slow
def test_card_matching():
    result = card_matching.run(seed=1, n_games=200, n_test_games=40)
    assert result["behaviors"].shape == (3, 3)
    assert result["behaviors"].idxmax(axis=1).nunique() == 3
    assert result["share of the best reward"] >= 0.95


def test_scanpaths_as_clips():
    share, n_strategies = viewing_strategies.run(sp.datasets.simulated_groups((20, 20), reorder=1))
    assert (share > 0.85, n_strategies) == (True, 2)


@pytest.mark.slow
def test_robot_control(real_data):
    gestures = robot_control.load(real_data / "gestures", robot_control.SWIPES)
    right = dict(zip(gestures, "abcd", strict=True))
    shares, counts = np.array([robot_control.run(gestures, right, s, 2, 6) for s in range(4)]).T
    assert shares.mean() >= 0.9
    assert (counts == 4).sum() >= 3


def test_a_grid_search_scores_policies_by_their_reward(rng):
    log = log_of(rng, n=30, right={"left": "a", "right": "b"}, n_tries=1, payoffs=(2, 5))
    search = GridSearchCV(BehaviorLearner(adapt=False), {"n_behaviors": [1, 2]}, cv=2).fit(log)
    blind, seeing = search.cv_results_["mean_test_score"]
    assert 2 < blind < 4.5
    assert seeing == 5
    with pytest.raises(sp.InputError, match="none of this log's actions"):
        search.score(log.assign(action="c"))
