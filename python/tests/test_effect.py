import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from kernfit import KernfitClassifier, KernfitError, KernfitRegressor

RNG = np.random.default_rng(0)
X = pd.DataFrame({"soil": ["bare", "peat, wet"] * 30, "-dose": RNG.uniform(0, 3, 60)})
Y = 4 * (X["soil"] != "bare") + np.sin(2 * X["-dose"]) + RNG.normal(0, 0.2, 60)


def test_an_effect_is_the_mean_prediction_with_an_interval() -> None:
    model = KernfitRegressor("se").fit(X, Y)
    soil = model.effect("soil")
    assert soil["value"].tolist() == ["bare", "peat, wet"]
    assert 3.8 < soil["change_lower"][1] < 4 < soil["change_upper"][1] < 4.2
    assert_allclose(model.effect(0, at=["peat, wet", "bare"])["change"], -soil["change"], atol=1e-12)

    dose = model.effect("-dose", at=[0.5, 2], level=0.5)
    assert_allclose(dose["value"], [0.5, 2])
    assert_allclose(dose["mean"], [model.predict(X.assign(**{"-dose": v})).mean() for v in (0.5, 2)])
    with pytest.raises(KernfitError, match="known levels"):
        model.effect("soil", at="clay")


def test_each_class_has_its_own_effect() -> None:
    sizes = np.array(["low", "middle", "high"])[np.digitize(X["-dose"] + RNG.normal(0, 0.3, 60), [1, 2])]
    effect = KernfitClassifier("se").fit(X[["-dose"]].to_numpy(), sizes).effect(0, at=[0.2, 2.8])
    changes = dict(zip(effect["target"][1::2], effect["change"][1::2], strict=True))
    assert changes["y=high"] > 0.7
    assert changes["y=low"] < -0.7
