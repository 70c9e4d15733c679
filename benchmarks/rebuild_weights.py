"""python -m benchmarks.rebuild_weights: pretrains each method on mnist-test and writes assets/weights."""

import numpy as np

from declab import Settings, Trainer, load_dataset
from declab.methods import METHODS
from declab.spec.checkpoints import Checkpoint, bundled_path


def main() -> None:
    x = load_dataset("mnist-test").x
    for method in METHODS:
        trainer = Trainer(x, Settings(method=method))
        while trainer.stage.phase == "pretraining":
            trainer.step()
        weights = {
            f"model.{name}": array.astype(np.float16) for name, array in trainer.checkpoint().section("model").items()
        }
        bundled_path(method).parent.mkdir(exist_ok=True)
        Checkpoint(weights, {}).write(bundled_path(method))
        print(bundled_path(method).name, f"{bundled_path(method).stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
