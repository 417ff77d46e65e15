"""The package works away from the checkout."""

import os
import shutil
import site
import subprocess
import sys
import venv

from judgelake import api, read_mart
from judgelake.judges.kinds.baselines import RULES
from tests.support.project import ROOT


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_the_demo_runs_from_a_wheel_built_without_links(tmp_path):
    source, environment, folder = tmp_path / "source", tmp_path / "environment", tmp_path / "elsewhere"
    shutil.copytree(ROOT, source, True, shutil.ignore_patterns(".*", "workspace", "__pycache__", "target", "logs"))
    for link in [path for path in (source / "src/judgelake").iterdir() if path.is_symlink()]:
        target = str(link.readlink())
        link.unlink()
        link.write_text(target)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
    venv.create(environment)
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        environment / "bin/python",
        "install",
        "--no-deps",
        *tmp_path.glob("*.whl"),
    )
    # Dependencies are borrowed from this environment. Its link to the checkout is not.
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    installed = set(packages.rglob("*"))

    folder.mkdir()
    for name in ("ingest.py", "dashboards.py", "expectations.py"):
        (folder / name).write_text("raise SystemExit('the wrong module')")
    # No model can be had: the cache is empty, and the hub is off.
    variables = {**os.environ, "HF_HOME": str(tmp_path / "no-models"), "HF_HUB_OFFLINE": "1"}
    variables.pop("RAY_ADDRESS", None)
    demo = run(environment / "bin/judgelake", "demo", cwd=folder, env=variables)
    assert "The model siglip cannot be had" in demo.stderr and "dashboard" in demo.stderr
    shown = " ".join(demo.stdout.split())
    assert "Train with rule-checks-the-card. Keep steps" in shown and "how they were made" in demo.stderr
    assert "the reward from rule-likes-colour rises while the labels fall, and the images get more saturated" in shown
    of_sums = str(api.answer(folder / "workspace", "demo-sums"))
    for news in ("Use rule-adds-up.", "less accurate when the better response is the shorter", "(a cascade)"):
        assert news in " ".join(of_sums.split())
    assert set(read_mart("dim_judges", folder / "workspace").query("is_baseline")["judge"]) == set(RULES)
    assert "smolvlm" not in demo.stdout and set(packages.rglob("*")) == installed
    assert (packages / "judgelake/dashboards/templates/report.html").exists()
    assert {path.name for path in packages.iterdir() if path.is_dir() and "dist-info" not in path.name} == {"judgelake"}
