import os
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]


def test_the_wheel_adds_one_name_and_carries_the_app(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=CHECKOUT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.split("/")[0] for name in wheel.namelist() if ".dist-info" not in name} == {"declab"}
        assert not any("__pycache__" in name for name in wheel.namelist())
        wheel.extractall(tmp_path / "site")
    code = "from declab.paths import APP_ROOT; print(APP_ROOT)"
    root = tmp_path / "site/declab/_app"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == str(root)
    for name in ("app.py", ".streamlit/config.toml", "pages/train.py", "assets/weights/dec.safetensors"):
        assert (root / name).exists()


def test_the_server_side_needs_neither_torch_nor_streamlit():
    modules = "declab.serving.routes, declab.serving.run_boards, declab.serving.lesson_board, declab.live.comparison"
    code = f"import sys, {modules}; print({{'torch', 'streamlit', 'umap', 'sklearn'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
