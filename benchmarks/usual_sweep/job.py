"""A sweep as it is usually assembled: Hydra with joblib, scikit-learn's MLP, MLflow on SQLite.

It gets every easy advantage: float32, batched logging, and a store made before the jobs start.
"""

import tempfile
import time
import warnings
from pathlib import Path

import hydra
from omegaconf import DictConfig

TRAIN_ROWS, VALID_ROWS = 15_435, 1_440


@hydra.main(".", "config", version_base="1.3")
def job(config: DictConfig) -> None:
    import numpy as np
    import pandas as pd
    from matplotlib.figure import Figure
    from mlflow import MlflowClient
    from mlflow.entities import Metric, Param
    from sklearn.neural_network import MLPRegressor

    table = pd.read_csv(config.csv)
    numbers = table[["temp", "hum", "windspeed", "cnt"]]
    numbers = (numbers - numbers[:TRAIN_ROWS].mean()) / numbers[:TRAIN_ROWS].std()
    y = numbers.pop("cnt").to_numpy(np.float32)
    levels = pd.get_dummies(table[["season", "weathersit", "mnth", "hr", "weekday"]].astype(str))
    x = pd.concat([levels, numbers, table[["yr", "holiday"]]], axis=1).to_numpy(np.float32)

    model = MLPRegressor(
        hidden_layer_sizes=list(config.hidden),
        batch_size=config.batch_size,
        learning_rate_init=config.lr,
        random_state=config.seed,
        max_iter=20,
        n_iter_no_change=20,
    )
    with warnings.catch_warnings(action="ignore"):
        model.fit(x[:TRAIN_ROWS], y[:TRAIN_ROWS])
    predicted, actual = model.predict(x[TRAIN_ROWS:]), y[TRAIN_ROWS:]
    valid_mse = float(np.mean((predicted - actual)[:VALID_ROWS] ** 2))

    client, now = MlflowClient(config.store), int(time.time() * 1000)
    run = client.create_run("0").info.run_id
    curve = [Metric("train_loss", float(v), now, i) for i, v in enumerate(model.loss_curve_)]
    params = [Param(str(key), str(value)) for key, value in config.items()]
    client.log_batch(run, [*curve, Metric("valid_mse", valid_mse, now, 0)], params)
    with tempfile.TemporaryDirectory() as folder:
        test = np.c_[actual, predicted][VALID_ROWS:]
        for name, lines in (("loss", model.loss_curve_), ("prediction", test)):
            figure = Figure()
            figure.subplots().plot(lines)
            figure.savefig(Path(folder, f"{name}.png"))
        np.savez(Path(folder, "weights.npz"), *model.coefs_, *model.intercepts_)
        client.log_artifacts(run, folder)
    client.set_terminated(run)


if __name__ == "__main__":
    job()
