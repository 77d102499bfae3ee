"""Prints the accuracy figures in the docs: python bench/accuracy.py OSIE_FOLDER [SPLIT]"""

import sys

import numpy as np
from scipy.stats import rankdata

import scanpath as sp


def left_out_observer(data):
    """Bits per fixation under AOIs whose number and fit never saw the observer."""
    bits, counts, sizes = 0, 0, []
    for (name,), viewing in data.groupby("stimulus"):
        subjects = viewing.codes("subject")
        for subject in np.unique(subjects):
            aois = sp.AOIModel().fit(viewing.take(subjects != subject))
            held_out = viewing.take(subjects == subject)
            n = len(held_out.sequences().points)
            bits += aois.score(held_out) / np.log(2) + n * np.log2(np.prod(data.stimuli[name].size))
            counts += n
            sizes.append(aois.n_aois_)
    return f"{bits / counts:.3f} bits per fixation, {np.mean(sizes):.1f} AOIs"


def auc(model, data):
    values = []
    for (name,), viewing in data.groupby("stimulus"):
        saliency = model.predict(data.stimuli[name]).saliency
        x, y = viewing.sequences().points.astype(int).T
        values.extend((rankdata(saliency).reshape(saliency.shape)[y, x] - 0.5) / saliency.size)
    return np.mean(values)


if __name__ == "__main__":
    study = sp.read(sys.argv[1])
    train, scored = study.select(split="train"), study.select(split=(*sys.argv[2:], "test")[0])
    print("AOIs:", left_out_observer(scored))
    for model in (sp.HOGDetector(), sp.MaxEntIRL(), sp.MaxEntIRL(image_features=False)):
        model.fit(train)
        print(f"{model}: AUC {auc(model, scored):.3f}, {model.score(scored):.3f} bits per fixation")
