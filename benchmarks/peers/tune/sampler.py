"""Runs Optuna's GPSampler, at its defaults, on the problems that optuna.go sends."""

import json
import sys
import time
import warnings

import greenlet  # noqa: F401  (without it GPSampler takes a slower path)
import optuna

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)


def suggest(trial, p):
    if p["Levels"]:
        return trial.suggest_categorical(p["Name"], range(len(p["Levels"])))
    if p["Int"]:
        return trial.suggest_int(p["Name"], p["Low"], p["High"], log=p["Log"])
    return trial.suggest_float(p["Name"], p["Low"], p["High"], log=p["Log"])


while line := sys.stdin.readline():
    job = json.loads(line)
    waited = 0.0

    def objective(trial):
        global waited
        x = [suggest(trial, p) for p in job["Params"]]
        asked = time.perf_counter()
        print(json.dumps({"X": x}), flush=True)
        value = float(sys.stdin.readline())
        waited += time.perf_counter() - asked
        return value

    began = time.perf_counter()
    study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=job["Seed"]))
    study.optimize(objective, n_trials=job["Trials"])
    best = [study.best_params[p["Name"]] for p in job["Params"]]
    print(json.dumps({"X": best, "Seconds": time.perf_counter() - began - waited}), flush=True)
