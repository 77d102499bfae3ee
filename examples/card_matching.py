"""Learn what a nod and a shake mean in a card game (Hoey 2004, slides 21 and 22). Simulated.

Each player holds a card of each suit, worth 1 to 10. The bidder may name up to two suits, and the
partner nods at the suit of their best card and shakes at the others. Then both play a card. If the
suits match, they win the sum. Suits are numbered from the bidder's best card.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import ndimage

import scanpath as sp

GESTURES = ["null", "nod", "shake"]
Player = Callable[[str, str, Any], str]  # from the state, the gesture and its clip to an action


def render(gesture: str, rng: np.random.Generator) -> Any:
    """A textured head before a textured wall, with sway and camera noise."""
    n_frames = rng.integers(10, 17)
    wall, face = ndimage.gaussian_filter(rng.normal(size=(2, 64, 64)), (0, 2, 2)) * 200
    swing = np.sin(np.linspace(0, rng.uniform(3, 4.5) * np.pi, n_frames)) * rng.uniform(2, 5)
    direction = {"null": (0, 0), "nod": (1, 0), "shake": (0, 1)}[gesture]
    places = np.outer(swing, direction) + rng.normal(0, 0.2, (n_frames, 2)).cumsum(axis=0)
    y, x = np.indices((64, 64))
    frames = []
    for dy, dx in places + rng.normal(0, 2, 2):
        head = np.hypot((y - 32 - dy) / 20, (x - 32 - dx) / 15) < 1
        frames.append(np.where(head, 160 + ndimage.shift(face, (dy, dx), order=1), 90 + wall))
    return (frames + rng.normal(0, 3, np.shape(frames))).clip(0, 255).astype(np.uint8)


def expert(state: str, gesture: str, clip: Any = None) -> str:
    """Always matches, so no policy earns more."""
    bids = state.split()[1:]
    untried = [suit for suit in "123" if suit not in bids]
    if gesture == "nod":
        return f"play {bids[-1]}"
    return f"{'bid' if len(bids) < 2 else 'play'} {untried[0]}"


def options(state: str) -> list[str]:
    bids = state.split()[1:]
    more = [f"bid {suit}" for suit in "123" if suit not in bids and len(bids) < 2]
    return [*more, "play 1", "play 2", "play 3"]


def play(player: Player, n_games: int, seed: int) -> pd.DataFrame:
    deals, looks = np.random.default_rng(seed).spawn(2)
    features, rows = sp.behavior.MotionFeatures(), []
    for game in range(n_games):
        own, theirs = (
            np.sort(deals.integers(1, 11, 3))[::-1],
            deals.choice(10, 3, replace=False) + 1,
        )
        state, gesture, action = "asked", "null", "bid"
        while action.startswith("bid"):
            clip = features(render(gesture, looks))
            action = player(state, gesture, clip)
            suit = int(action[-1]) - 1
            matches = suit == theirs.argmax()
            reward = (own[suit] + theirs[suit]) * (matches and action.startswith("play"))
            rows.append((game, state, clip, action, reward, gesture))
            state, gesture = f"{state} {suit + 1}", "nod" if matches else "shake"
    return pd.DataFrame(rows, columns=["episode", "state", "clip", "action", "reward", "gesture"])


def run(seed: int = 0, n_games: int = 300, n_test_games: int = 200) -> dict[str, Any]:
    rng = np.random.default_rng([seed, 1])

    def person(state: str, gesture: str, clip: Any) -> str:
        """The expert, acting at random a fifth of the time."""
        return str(rng.choice(options(state))) if rng.random() < 0.2 else expert(state, gesture)

    log = play(person, n_games, 3 * seed).drop(columns="gesture")
    policy = sp.behavior.BehaviorLearner(6, random_state=seed).fit(log)
    earned, best = (
        play(player, n_test_games, 3 * seed + 1).reward.sum()
        for player in (lambda state, _, clip: policy.act(clip, state), expert)
    )
    test = play(person, n_test_games, 3 * seed + 2)
    found = [policy.predict(*seen) for seen in zip(test["clip"], test.state, strict=True)]
    chosen = [policy.action_for(*seen) for seen in zip(found, test.state, strict=True)]
    return {
        "behaviors": pd.crosstab(test.gesture, np.array(found), colnames=["behavior"]),
        "share of the best reward": earned / best,
        "share of the player's actions predicted": (test.action == chosen).mean(),
    }


if __name__ == "__main__":
    for name, result in run().items():
        print(f"{name}:\n{result}\n")
