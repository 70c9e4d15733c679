import subprocess
import sys

from declab.workers.scratch import Scratch


def test_a_killed_servers_folder_goes_and_a_running_ones_stays(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    running = Scratch()
    code = f"""
import os, tempfile
from declab.workers.scratch import Scratch
tempfile.tempdir = {str(tmp_path)!r}
scratch = Scratch()
scratch.new_path().write_bytes(b"x")
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    assert len(list(tmp_path.iterdir())) == 2
    later = Scratch()
    assert set(tmp_path.iterdir()) == {running.folder, later.folder}
    running.close()
    later.close()
    assert list(tmp_path.iterdir()) == []
