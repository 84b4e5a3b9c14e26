import io
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kernfit import KernfitClassifier, KernfitError, KernfitRegressor, KernfitWarning

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 3, (40, 2))
Y = np.sin(2 * X[:, 0]) + X[:, 1] + RNG.normal(0, 0.05, 40)
NEW = RNG.uniform(0.5, 2.5, (6, 2))
FIXED = ["--fix", "sigma_f=2", "--fix", "length=0.8"]


def command(*args: str | Path) -> str:
    return subprocess.check_output([sys.executable, "-m", "kernfit", *args], text=True)


def test_predictions_and_draws_match_scikit_learn_at_fixed_parameters() -> None:
    model = KernfitRegressor("se", mean="zero", flags=[*FIXED, "--fix", "noise=0.3"]).fit(X, Y)
    oracle = GaussianProcessRegressor(4 * RBF(0.8), alpha=0.09, optimizer=None).fit(X, Y)
    mean, covariance = oracle.predict(NEW, return_cov=True)
    sd, sd_obs = np.sqrt(np.diag(covariance)), np.sqrt(np.diag(covariance) + 0.09)

    assert_allclose(model.predict(NEW), mean, rtol=1e-8)
    assert_allclose(model.predict(NEW, return_std=True), [mean, sd], rtol=1e-8)
    assert_allclose(model.predict(NEW, return_std=True, with_noise=True)[1], sd_obs, rtol=1e-8)
    assert_allclose(model.predict_interval(NEW, 0.8), norm.interval(0.8, mean, sd_obs), rtol=1e-7)

    assert_allclose(model.predict(NEW, return_cov=True)[0], mean, rtol=1e-8)
    assert_allclose(model.predict(NEW, return_cov=True)[1], covariance, atol=1e-10)
    noisy = covariance + 0.09 * np.eye(len(NEW))
    assert_allclose(model.predict(NEW, return_cov=True, with_noise=True)[1], noisy, atol=1e-10)

    count = 4000
    draws = model.sample_y(NEW, count)
    whitened = np.linalg.solve(np.linalg.cholesky(covariance), draws - mean[:, None])
    assert_allclose(whitened @ whitened.T / count, np.eye(len(NEW)), atol=4 * np.sqrt(2 / count))
    assert_array_equal(model.sample_y(NEW), draws[:, :1])
    assert not np.array_equal(model.sample_y(NEW, random_state=1), draws[:, :1])


def test_several_targets_match_scikit_learn(tmp_path: Path) -> None:
    both = pd.DataFrame({"x1": Y, "cost, in $": X[:, 0] * X[:, 1]})
    model = KernfitRegressor("se", mean="zero", flags=[*FIXED, "--fix", "noise=0.3"]).fit(X, both)
    oracle = GaussianProcessRegressor(4 * RBF(0.8), alpha=0.09, optimizer=None).fit(X, both)
    assert_allclose(model.predict(NEW), oracle.predict(NEW), rtol=1e-8, strict=True)
    for spread in [{"return_std": True}, {"return_cov": True}]:
        for ours, theirs in zip(model.predict(NEW, **spread), oracle.predict(NEW, **spread), strict=True):
            assert_allclose(ours, theirs, atol=1e-9, strict=True)
    draws = model.sample_y(NEW, 2000)
    assert draws.shape == oracle.sample_y(NEW, 2000).shape
    assert_allclose(draws.mean(axis=-1), oracle.predict(NEW), atol=0.03)
    assert abs(np.corrcoef(draws[0])[0, 1]) < 0.1

    model.save(tmp_path / "model.json")
    pd.DataFrame(NEW, columns=["x1", "x2"]).to_csv(tmp_path / "new.csv", index=False)
    predicted = pd.read_csv(io.StringIO(command("predict", tmp_path / "model.json", tmp_path / "new.csv")))
    assert_allclose(model.predict_interval(NEW)[0], predicted[["x1_.lower", "cost, in $.lower"]], rtol=1e-12)


def test_each_target_has_its_own_model_and_findings() -> None:
    noise = np.random.default_rng(1).normal(size=40)
    model = KernfitRegressor().fit(X, np.column_stack([Y, noise]))
    assert_allclose(model.predict(NEW)[:, 0], KernfitRegressor().fit(X, Y).predict(NEW))
    assert [f["target"] for f in model.findings_ if f["code"] == "no-signal"] == ["y2"]
    assert model.fit(X, Y[:, None]).predict(NEW).shape == (len(NEW),)


def test_requests_that_have_no_answer_are_refused() -> None:
    model = KernfitRegressor("se").fit(X, Y)
    with pytest.raises(ValueError, match="needs return_std"):
        model.predict(NEW, with_noise=True)
    with pytest.raises(RuntimeError, match="one of"):
        model.predict(NEW, return_std=True, return_cov=True)
    with pytest.raises(KernfitError, match="level"):
        model.predict_interval(NEW, 95)
    with pytest.raises(KernfitError, match="n_samples"):
        model.sample_y(NEW, 0)
    with pytest.raises(KernfitError, match="random_state"):
        model.sample_y(NEW, random_state=-1)
    with pytest.raises(KernfitError, match="memory"):
        model.predict(np.ones((1_000_000, 2)), return_cov=True)
    with pytest.raises(KernfitError, match="mixture"):
        KernfitRegressor(flags=["--experts=2"]).fit(X, Y).predict(NEW, return_cov=True)


def test_errors_say_their_kind_and_place() -> None:
    def raised(model: KernfitRegressor, inputs: object, y: object) -> tuple[str, int | None, str | None]:
        with pytest.raises(KernfitError) as caught:
            model.fit(inputs, y)
        error = pickle.loads(pickle.dumps(caught.value))
        return error.code, error.line, error.column

    assert raised(KernfitRegressor(flags=["--no-such-flag"]), X, Y) == ("usage", None, None)
    assert raised(KernfitRegressor(log_target=True), X, np.where(np.arange(40) == 3, -1, 1)) == ("data", 5, None)
    infinite = pd.DataFrame({"a": np.where(np.arange(40) == 4, np.inf, X[:, 0])})
    assert raised(KernfitRegressor(), infinite, Y) == ("data", 6, "a")
    with pytest.raises(KernfitError, match="finite") as caught:
        KernfitRegressor("se").fit(infinite[5:], Y[5:]).predict(infinite)
    assert (caught.value.line, caught.value.column) == (6, "a")


def test_known_noise_matches_scikit_learn() -> None:
    variances = np.linspace(0.01, 0.5, len(Y))
    model = KernfitRegressor("se", mean="zero", flags=FIXED).fit(X, Y, noise_var=variances)
    oracle = GaussianProcessRegressor(4 * RBF(0.8), alpha=variances, optimizer=None).fit(X, Y)
    assert_allclose(model.predict(NEW, return_std=True), oracle.predict(NEW, return_std=True), rtol=1e-8)


@pytest.mark.parametrize(
    ("params", "flags"),
    [
        ({}, ""),
        ({"kernel": "matern32", "mean": "linear"}, "--kernel matern32 --mean linear"),
        ({"restarts": 3, "random_state": 5, "workers": 1}, "--restarts 3 --seed 5"),
        ({"kernel": "se", "log_target": True}, "--kernel se --transform log"),
        ({"kernel": "se", "family": "count"}, "--kernel se --family count"),
        ({"kernel": "se", "varying_noise": True}, "--kernel se --varying-noise"),
        ({"kernel": "se", "target_range": (-1, np.inf)}, "--kernel se --range=-1:inf"),
        ({"kernel": "se", "categorical": [2]}, "--kernel se --categorical site"),
        ({"kernel": "se", "group": "site"}, "--kernel se --group site"),
        ({"kernel": "se", "group": ["site", 3]}, "--kernel se --group site --group day"),
    ],
)
def test_parameters_give_the_model_file_of_their_flags(params: dict[str, object], flags: str, tmp_path: Path) -> None:
    labels = {"site": np.arange(40) % 4, "day": np.arange(40) % 5}
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], **labels, "y": np.round(10 * Y + 20)})
    table.to_csv(tmp_path / "train.csv", index=False)
    command("fit", tmp_path / "train.csv", "-o", tmp_path / "command.json", *flags.split())
    KernfitRegressor(**params).fit(table.drop(columns="y"), table["y"]).save(tmp_path / "python.json")
    assert (tmp_path / "python.json").read_bytes() == (tmp_path / "command.json").read_bytes()


@pytest.mark.parametrize(
    "names",
    [
        ("y", "Y_"),
        ("mean", "draw1"),
        ("a,b", 'say "c"'),
        ("# a", "=b"),
        ("1", "2.5"),
        ("é", "a\nb"),
        ("a", "A"),
        (" a", "b "),
        ("--help", "sep=;"),
        ("", "b"),
    ],
)
def test_names_of_columns_change_nothing(names: tuple[str, str]) -> None:
    plain = KernfitRegressor("se").fit(X, Y)
    named = KernfitRegressor("se").fit(pd.DataFrame(X, columns=names), Y)
    new = pd.DataFrame(NEW, columns=names)
    assert_allclose(named.predict(new), plain.predict(NEW), rtol=1e-6)
    assert named.sample_y(new).shape == (len(NEW), 1)


@pytest.mark.parametrize("dtype", ["object", "string", "category", pl.String, pl.Categorical, pl.Enum], ids=str)
@pytest.mark.parametrize(
    "labels",
    [
        ("a", "A", "b"),
        ("x,y", 'q"', "l\nm"),
        ("#c", "=d", "'=d"),
        ("10", "20", "30"),
        ("1.1", "1.10", "01.1"),
        ("4", "f", "é"),
        ("a", "a ", '"a "'),
        ("\t", "l\nm", "l\r\nm"),
    ],
    ids=repr,
)
def test_labels_stay_apart(labels: tuple[str, ...], dtype: object) -> None:
    level = np.arange(40) % 3
    cells = [labels[k] for k in level]
    if isinstance(dtype, str):
        frame = pd.DataFrame({"label": pd.Series(cells, dtype=dtype), "x": X[:, 0]})
    else:
        frame = pl.DataFrame(
            {"label": pl.Series(cells, dtype=pl.Enum(labels) if dtype is pl.Enum else dtype), "x": X[:, 0]}
        )
    y = X[:, 0] + 10 * level
    model = KernfitRegressor("se").fit(frame, y)
    assert b'"levels"' in model.model_
    assert_allclose(model.predict(frame[:3]), y[:3], atol=0.1)


def test_a_saved_model_suits_the_csv_file_of_its_frame(tmp_path: Path) -> None:
    frame = pd.DataFrame({"label": pd.Categorical([" a", " b"] * 20), "x": X[:, 0]})
    model = KernfitRegressor("se").fit(frame, X[:, 0] + np.arange(40) % 2)
    model.save(tmp_path / "model.json")
    frame.to_csv(tmp_path / "new.csv", index=False)
    predicted = pd.read_csv(io.StringIO(command("predict", tmp_path / "model.json", tmp_path / "new.csv")))
    assert_allclose(predicted["mean"], model.predict(frame), rtol=1e-9)


def test_longitudes_mean_what_they_do_to_the_command(tmp_path: Path) -> None:
    frame = pd.DataFrame({"lon": 200 + 10 * X[:, 0], "lat": 10 * X[:, 1]})
    model, new = KernfitRegressor().fit(frame, Y), frame.assign(lon=frame["lon"] - 360)
    model.save(tmp_path / "model.json")
    new.to_csv(tmp_path / "new.csv", index=False)
    predicted = pd.read_csv(io.StringIO(command("predict", tmp_path / "model.json", tmp_path / "new.csv")))
    assert_allclose(model.predict(new), predicted["mean"], rtol=1e-9)


def test_text_may_still_be_dates_or_measurements() -> None:
    day = np.arange(40) % 8
    frame = pd.DataFrame({"day": [f"2024-03-0{d + 1}" for d in day], "x": X[:, 0].astype(str)})
    model = KernfitRegressor("se").fit(frame, X[:, 0] + day)
    assert_allclose(model.predict(pd.DataFrame({"day": ["2024-03-03T12:00"], "x": ["1.5"]})), [4], atol=0.01)


def test_codes_for_a_missing_value_hold_for_new_points() -> None:
    model = KernfitRegressor("se", flags=["--missing=-999"]).fit(X, Y)
    assert_array_equal(model.predict([[1, -999]]), model.predict([[1, np.nan]]))


@pytest.mark.parametrize("kind", ["pandas", "objects", "polars", "array"])
def test_durations_are_days(kind: str) -> None:
    def spans(days: np.ndarray, unit: str) -> object:
        values = pd.to_timedelta(days, unit="D").to_numpy().astype(f"timedelta64[{unit}]")
        if kind == "array":
            return values[:, None]
        if kind == "polars":
            return pl.DataFrame({"x1": values})
        return pd.DataFrame({"x1": values}).astype(object if kind == "objects" else values.dtype)

    y = np.sin(2 * X[:, 0]) + 0.1 * X[:, 1]
    timed, plain = KernfitRegressor("se").fit(spans(X[:, 0], "ns"), y), KernfitRegressor("se").fit(X[:, :1], y)
    assert timed.summary_["params"] == pytest.approx(plain.summary_["params"], rel=1e-3)
    assert_allclose(timed.predict(spans(NEW[:, 0], "ms")), plain.predict(NEW[:, :1]), atol=1e-4)


@pytest.mark.parametrize("kind", ["datetime64", "timedelta64"])
def test_times_as_labels_match_in_any_precision(kind: str) -> None:
    level = np.arange(40) % 3
    frame = pd.DataFrame({"when": level.astype(f"{kind}[D]").astype(f"{kind}[ns]"), "x": X[:, 0]})
    model = KernfitRegressor("se", categorical=["when"]).fit(frame, X[:, 0] + 10 * level)
    assert_array_equal(model.predict(frame.astype({"when": f"{kind}[s]"})), model.predict(frame))


def test_row_numbers_and_identifiers_are_left_out() -> None:
    frame = pd.DataFrame({"Unnamed: 0": range(40), "a": X[:, 0], "who": ["n" * k + "o" for k in range(40)]})
    with pytest.warns(KernfitWarning, match="id-like-input"):
        model = KernfitRegressor("se").fit(frame, Y)
    assert_array_equal(model.predict(frame), KernfitRegressor("se").fit(X[:, :1], Y).predict(X[:, :1]))


def test_numeric_labels_match_in_any_type() -> None:
    level = np.arange(40) % 3
    model = KernfitRegressor("se", categorical=[0]).fit(np.column_stack([level, X[:, 0]]), X[:, 0] + 10 * level)
    assert_allclose(model.predict([[2, 1]]), [21], atol=0.1)
    with pytest.warns(KernfitWarning, match="new"):
        model.predict([[7, 1]])


@pytest.mark.parametrize("zone", [None, "Europe/Oslo"])
def test_dates_are_days(zone: str | None) -> None:
    times = pd.Timestamp("2024-03-30", tz="UTC") + pd.to_timedelta(X[:, 0], unit="D")
    frame = pd.DataFrame({"time": times.tz_convert(zone), "b": X[:, 1]})
    dated, plain = KernfitRegressor("se").fit(frame, Y), KernfitRegressor("se").fit(X, Y)
    assert dated.summary_["params"]["length.time"] == pytest.approx(plain.summary_["params"]["length.x1"], rel=1e-3)
    assert_allclose(dated.predict(frame), plain.predict(X), atol=1e-3)


@pytest.mark.parametrize("dtype", ["float64", "Float64", "object", "array", "polars"])
def test_a_gap_in_a_number_is_kept_and_widens_the_prediction(dtype: str) -> None:
    def holed(values: np.ndarray, rows: list[int]) -> object:
        frame = pd.DataFrame(values.copy(), columns=["a", "b"])
        frame.loc[rows, "b"] = np.nan
        if dtype == "polars":
            return pl.DataFrame(frame.to_dict("list")).fill_nan(None)
        return frame.to_numpy() if dtype == "array" else frame.astype(dtype)

    model = KernfitRegressor("se").fit(holed(X, [5, 39]), Y)
    assert model.summary_["rows"] == 40
    mean, sd = model.predict(holed(NEW[[0, 0]], [1]), return_std=True)
    assert mean[0] == pytest.approx(np.sin(2 * NEW[0, 0]) + NEW[0, 1], abs=0.15)
    # The target rises with b at a slope of 1, so not knowing b leaves its whole spread.
    assert mean[1] == pytest.approx(np.sin(2 * NEW[0, 0]) + X[:, 1].mean(), abs=0.3)
    assert sd[0] < 0.1
    assert sd[1] == pytest.approx(X[:, 1].std(), rel=0.3)


@pytest.mark.parametrize("dtype", ["category", "string", "object"])
@pytest.mark.parametrize("labels", [["a", "b"], ["1", "2"]], ids=repr)
def test_a_gap_in_a_label_is_one_more_level(labels: list[str], dtype: str) -> None:
    level = np.arange(40) % 3
    frame = pd.DataFrame({"label": pd.Series([[None, *labels][k] for k in level], dtype=dtype)})
    model = KernfitRegressor("se").fit(frame, 10 * level + X[:, 0] / 10)
    assert_allclose(model.predict(frame), 10 * level, atol=0.5)
    assert_allclose(model.predict(pd.DataFrame({"label": [np.nan]})), 0, atol=0.5)


def test_joint_results_allow_for_a_gap() -> None:
    model, new = KernfitRegressor("se").fit(X, Y), [[1, 1], [1, np.nan]]
    sd = model.predict(new, return_std=True)[1]
    assert np.sqrt(np.diag(model.predict(new, return_cov=True)[1])) == pytest.approx(sd, rel=0.05)
    assert model.sample_y(new, 2000).std(axis=1) == pytest.approx(sd, rel=0.1)


def test_a_rare_label_does_not_spoil_a_search() -> None:
    frame = pd.DataFrame({"label": ["rare", *["a", "b", "c"] * 13], "a": X[:, 0], "b": X[:, 1]})
    y = Y + (frame["label"] == "a")
    search = GridSearchCV(KernfitRegressor(), {"kernel": ["se", "matern52"]}, cv=3, error_score="raise").fit(frame, y)
    assert search.best_score_ > 0.5
    with pytest.warns(KernfitWarning, match="new"):
        _, sd = search.best_estimator_.predict(frame.iloc[[1, 1]].assign(label=["a", "d"]), return_std=True)
    assert sd[1] > 2 * sd[0]


def test_measurements_with_a_slip_are_refused_by_line() -> None:
    cells = [str(k % 15) for k in range(39)] + ["n.d."]
    with pytest.raises(KernfitError) as caught:
        KernfitRegressor("se").fit(pd.DataFrame({"a": cells}), Y)
    assert (caught.value.line, caught.value.column) == (41, "a")


def test_findings_are_warnings_at_the_callers_line() -> None:
    with pytest.warns(KernfitWarning) as caught:
        model = KernfitRegressor("se").fit(np.column_stack([X, np.ones(40)]), Y)
    (finding,) = model.findings_
    assert (finding["code"], finding["column"]) == ("constant-input", "x3")
    assert [(str(w.message), w.filename) for w in caught] == [(f"constant-input: {finding['message']}", __file__)]


@pytest.mark.filterwarnings("error")
def test_a_healthy_fit_warns_only_of_points_outside_its_rows() -> None:
    frame = pd.DataFrame({"mean": X[:, 0], "sd": X[:, 1], "label": ["a", "b"] * 20})
    model = KernfitRegressor("se").fit(frame, Y + np.arange(40) % 2)
    model.predict(frame)
    with pytest.warns(KernfitWarning, match="extrapolates"):
        model.predict(frame.assign(sd=100))


def test_a_failure_has_the_commands_message_and_leaves_no_old_model() -> None:
    model = KernfitRegressor("se").fit(X, Y)
    with pytest.raises(KernfitError, match="cubic") as caught:
        model.set_params(kernel="cubic").fit(X, Y)
    assert "usage" not in str(caught.value)
    assert "\n  cubic\n  ^\n" in str(caught.value)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    with pytest.raises(NotFittedError):
        model.predict(NEW)


@pytest.mark.parametrize(
    ("params", "message"),
    [({"flags": "--plug-in"}, "a list"), ({"categorical": [2]}, "position"), ({"group": "site"}, "'site'")],
)
def test_bad_parameters_are_named(params: dict[str, object], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        KernfitRegressor(**params).fit(X, Y)


def test_a_search_over_a_pipeline_in_two_processes() -> None:
    pipeline = make_pipeline(StandardScaler(), KernfitRegressor(workers=1))
    search = GridSearchCV(pipeline, {"kernfitregressor__kernel": ["linear", "se"]}, cv=2, n_jobs=2).fit(X, Y)
    assert search.best_params_ == {"kernfitregressor__kernel": "se"}
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(NEW), search.predict(NEW))


@pytest.mark.parametrize(
    "classes",
    [
        ["yes", "no"],
        [10, 9],
        [True, False],
        ["c", "a", "b"],
        [10, 9, 1_000_000],
        ["10", "9", "9.0"],
        ["None", "a", "a "],
        ["z", "é", "Z"],
        ["2021-03-04", "", "1"],
        [2**60 + 1, 2**60, -1],
    ],
    ids=repr,
)
def test_chances_follow_the_order_of_classes(classes: list[object]) -> None:
    band = (X[:, 0] * len(classes) / 3).astype(int)
    model = KernfitClassifier("se").fit(X, np.array(classes)[band])
    centres = [[(k + 0.5) * 3 / len(classes), 1.5] for k in range(len(classes))]
    assert model.predict(centres).tolist() == classes
    chances = model.predict_proba(centres)
    assert all(chances[k, sorted(classes).index(label)] > 0.7 for k, label in enumerate(classes))


def test_the_command_reads_a_saved_classifier(tmp_path: Path) -> None:
    def predicted(model: KernfitClassifier) -> pd.DataFrame:
        model.save(tmp_path / "model.json")
        pd.DataFrame(NEW, columns=["x1", "x2"]).to_csv(tmp_path / "new.csv", index=False)
        return pd.read_csv(io.StringIO(command("predict", tmp_path / "model.json", tmp_path / "new.csv")))

    model = KernfitClassifier("se").fit(X, Y > 1.5)
    assert_allclose(model.predict_proba(NEW)[:, 1], predicted(model)["mean"], rtol=1e-12)
    for classes in [["low", "fair", "high"], [3, 1, 2]]:
        model.fit(X, np.array(classes)[np.digitize(Y, [1, 2])])
        table = predicted(model)
        assert_allclose(model.predict_proba(NEW), table[[f"p.{label}" for label in sorted(classes)]], rtol=1e-12)
        assert model.predict(NEW).tolist() == table["class"].tolist()


@pytest.mark.filterwarnings("ignore::kernfit.KernfitWarning")
def test_exposures_and_trials_are_columns_of_x() -> None:
    rng = np.random.default_rng(1)
    sizes = rng.integers(5, 50, len(X))
    frame = pd.DataFrame({"n": sizes, "a": X[:, 0]})
    new = pd.DataFrame({"n": [100, 200], "a": 1.5})
    rates = KernfitRegressor(kernel="se", exposure="n").fit(frame, rng.poisson(sizes * X[:, 0])).predict(new)
    assert_allclose(rates, [150, 300], rtol=0.15)
    assert_allclose(rates[1], 2 * rates[0])
    shares = KernfitRegressor(kernel="se", trials=0).fit(frame, rng.binomial(sizes, X[:, 0] / 3)).predict(new)
    assert_allclose(shares, [50, 100], rtol=0.2)


@pytest.mark.filterwarnings("ignore::kernfit.KernfitWarning")
def test_censored_targets_are_bounds() -> None:
    limit, low = 1.0, np.array([[2.3, 1.0]])
    model = KernfitRegressor(kernel="se").fit(X, np.maximum(Y, limit), censored=np.where(limit > Y, -1, 0))
    assert model.predict(low)[0] < limit - 0.5
    with pytest.raises(ValueError, match="-1 for under"):
        model.fit(X, Y, censored=limit > Y)
    with pytest.raises(ValueError, match="shape of y"):
        model.fit(X, Y, censored=[0, 1])
