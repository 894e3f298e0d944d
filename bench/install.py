"""Builds and installs what is measured. Only this step uses the network."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from measure import BenchError

ROOT = Path(__file__).resolve().parent.parent
NODE_MAJOR = 22
PROMPTFOO_VERSION = "0.126.0"


def require(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        raise BenchError(f"install {', '.join(missing)} first")


def reenact() -> Path:
    require("cargo")
    build = ["cargo", "build", "--release", "--package=reenact", "--message-format=json-render-diagnostics"]
    messages = subprocess.run(build, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return next(Path(path) for message in messages if (path := json.loads(message).get("executable")))


def node(work: Path) -> Path:
    """The system's Node if it is new enough for promptfoo, else conda-forge's."""
    if found := shutil.which("node"):
        version = subprocess.check_output([found, "--version"], text=True)
        if int(version.removeprefix("v").split(".")[0]) >= NODE_MAJOR:
            return Path(found)
    return _from_conda_forge(work, "node", f"nodejs={NODE_MAJOR}", f"Node {NODE_MAJOR} or later")


def nginx(work: Path) -> Path:
    """The system's nginx, else conda-forge's."""
    found = shutil.which("nginx")
    return Path(found) if found else _from_conda_forge(work, "nginx", "nginx", "nginx", folder="sbin")


def _from_conda_forge(work: Path, program: str, package: str, title: str, folder: str = "bin") -> Path:
    prefix = work / program
    if not (prefix / folder / program).exists():
        if not shutil.which("micromamba"):
            raise BenchError(f"install {title}, or micromamba to have it fetched")
        subprocess.run(["micromamba", "create", "-y", "-p", str(prefix), "-c", "conda-forge", package], check=True)
    return prefix / folder / program


def promptfoo(work: Path, node: Path) -> Path:
    prefix = work / f"promptfoo-{PROMPTFOO_VERSION}"
    script = prefix / "node_modules/.bin/promptfoo"
    if not script.exists():
        subprocess.run(
            ["npm", "install", "--ignore-scripts", f"--prefix={prefix}", f"promptfoo@{PROMPTFOO_VERSION}"],
            env={**os.environ, "PATH": f"{node.parent}{os.pathsep}{os.environ['PATH']}"},
            check=True,
        )
    return script
