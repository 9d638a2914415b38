"""Real regressions of pytest projects, each as a commit that passes and a later one that fails."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import harness
import pyarrow.parquet

ROOT = Path(__file__).resolve().parent.parent
INDEX = ROOT / "src/collect/python/helpers/firstfail_index.py"
TOOLS = ["pytest-ranking==0.3.4", "pytest-testmon==2.4.2"]
WITHOUT_TOOLS = ["-p", "no:pytest_ranking", "-p", "no:pytest-testmon"]
TEST_FILE = re.compile(r"(^|/)(tests?/|conftest\.py$|test_[^/]*\.py$|[^/]*_tests?\.py$)|^(testing/|tests?\.py$)")
FIX = "fix|bug|regress"
BRANCH_COMMITS = 20


@dataclass
class Regression:
    name: str
    kind: str
    repository: str
    python: str
    good: str = ""
    bad: str = ""
    arguments: list[str] = field(default_factory=list)

    def git(self, *words: str, given: bytes | None = None) -> bytes:
        command = ["git", "-c", "user.name=bench", "-c", "user.email=bench@localhost", *words]
        return subprocess.run(command, cwd=self.repository, input=given, capture_output=True, check=True).stdout

    def commit(self) -> str:
        self.git("commit", "--quiet", "--all", "--allow-empty", "--message", self.name)
        return self.git("rev-parse", "HEAD").decode().strip()

    def check_out(self, commit: str) -> None:
        changed = self.git("diff", "--name-only", commit).decode().splitlines()
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        # An edit of the same length in the same second would leave the old bytecode in use.
        for path in map(Path(self.repository).joinpath, changed):
            for compiled in path.parent.glob(f"__pycache__/{path.stem}.*"):
                compiled.unlink()

    def pytest(self, *words: str) -> list[str]:
        return [self.python, "-m", "pytest", "-q", "--tb=line", "--color=no", *self.arguments, *words]

    def run(self, command: list[str], **variables: str) -> subprocess.CompletedProcess[str]:
        paths = os.pathsep.join([f"{self.repository}/src", self.repository, str(ROOT / "benches/plugins")])
        return subprocess.run(
            command,
            cwd=self.repository,
            env={**harness.TEST_ENVIRONMENT, "PYTHONPATH": paths, **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=harness.LONGEST_TEST_SECONDS,
            check=False,
        )

    def failures(self, *words: str) -> set[str] | None:
        """The test functions that fail. It is None if the tests cannot be collected."""
        done = self.run(self.pytest(*WITHOUT_TOOLS, "-rfE", *words))
        failed = set(re.findall(r"^(?:FAILED|ERROR) ([^\s\[]+::[^\s\[]+)", done.stdout, re.MULTILINE))
        return failed if done.returncode == 0 or (done.returncode == 1 and failed) else None

    def deselect(self, tests: set[str]) -> None:
        self.arguments += [f"--deselect={test}" for test in sorted(tests)]


def install(environment: Path, *requirements: list[str]) -> str:
    uv, python = [sys.executable, "-m", "uv", "--quiet"], str(environment / "bin/python")
    subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, environment], check=True)
    for each in requirements:
        subprocess.run([*uv, "pip", "install", "--python", python, *each], check=True, capture_output=True)
    return python


def failing_steps(family: str, work: Path) -> tuple[list[str], dict[str, set[str]]]:
    """The command that made a bundled subject, and the test functions that each of its steps broke."""
    folder = work / "subjects" / family
    if not folder.exists():
        harness.run("unpack", f"bundled:breaking/{family}", "--out", folder)
    ids = pyarrow.parquet.read_table(folder / "tests.parquet")["id"].to_pylist()
    steps: dict[str, set[str]] = {}
    for run in pyarrow.parquet.read_table(folder / "history.parquet").to_pylist():
        if run["failed"]:
            steps.setdefault(run["cycle"], set()).add(ids[run["test"]].partition("[")[0])
    return shlex.split(json.loads((folder / "manifest.json").read_text())["source"]["command"]), steps


def unpack(location: str, folder: Path) -> Path:
    folder.mkdir()
    subprocess.run([sys.executable, INDEX, "get", location, folder / "archive"], check=True)
    with tarfile.open(folder / "archive") as archive:
        archive.extractall(folder / "files", filter="data")
    return next((folder / "files").iterdir())


def of_step(command: list[str], step: str, broken: set[str], folder: Path) -> Regression | None:
    """The old release, and then its tests beside the code of the new one."""
    project = command[2].removeprefix("pypi:").partition("==")[0]
    subprocess.run([sys.executable, INDEX, "list", project, folder / "releases.json"], check=True)
    releases = {release["name"]: release for release in json.loads((folder / "releases.json").read_text())}
    old, new = (releases[name] for name in step.split(".."))
    repository, newer = unpack(old["location"], folder / "old"), unpack(new["location"], folder / "new")
    day_after = datetime.fromtimestamp(new["time"] + 86_400, UTC).date().isoformat()
    requirements = [command[at + 1] for at, word in enumerate(command) if word == "--with"]
    python = install(folder / "venv", [f"{project}=={new['name']}", "--exclude-newer", day_after], requirements + TOOLS)
    arguments = [word.partition("=")[2] for word in command if word.startswith("--pytest-arg=")]
    regression = Regression(f"{project} {step}", "releases", str(repository), python, arguments=arguments)
    regression.git("init", "--quiet")
    regression.git("add", "--force", ".")
    regression.good = regression.commit()
    (repository / ".git/info/exclude").write_text("__pycache__\n")
    regression.arguments += sorted({test.split("/")[0].split("::")[0] for test in broken})
    on_old = regression.failures()
    for file in regression.git("ls-files").decode().splitlines():
        if not TEST_FILE.search(file):
            (repository / file).unlink()
    files = [path.relative_to(newer).as_posix() for path in newer.rglob("*") if path.is_file()]
    program = [file for file in files if not TEST_FILE.search(file)]
    for file in program:
        (repository / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(newer / file, repository / file)
    regression.git("add", "--force", "--", *program)
    regression.bad = regression.commit()
    on_new = regression.failures()
    if on_old is None or on_new is None or not (on_new - on_old) & broken:
        return None
    # What the dataset does not count, such as a test of the version number, is left out here too.
    regression.deselect(on_old | (on_new - broken))
    return regression


def of_releases(work: Path) -> Iterator[Regression]:
    """The failing steps of the `breaking` projects that the model has never seen."""
    listed = (ROOT / "configs/subjects/breaking-lockbox.toml").read_text()
    for family in re.findall(r"bundled:breaking/([\w-]+)", listed):
        command, steps = failing_steps(family, work)
        for step, broken in steps.items():
            folder = work / f"{family}-{step}"
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            try:
                regression = of_step(command, step, broken, folder)
            except (subprocess.SubprocessError, tarfile.TarError):
                regression = None
            if regression:
                yield regression
            else:
                print(f"{family} {step} does not fail here as it does in the dataset", file=sys.stderr)


def of_fixes(clone: Path, count: int, requirements: list[str], work: Path) -> Iterator[Regression]:
    """The latest fixes that can be undone on the clone's last commit. Every third is also at the end of a branch."""
    repository = work / "repository"
    shutil.rmtree(repository, ignore_errors=True)
    subprocess.run(["git", "clone", "--quiet", clone, repository], check=True)
    (repository / ".git/info/exclude").write_text("__pycache__\n")
    python = install(work / "venv", [str(repository), "pytest<9", *requirements, *TOOLS])
    project = Regression(work.name, "", str(repository), python, arguments=["tests"])
    head, base = project.git("rev-parse", "HEAD", f"HEAD~{BRANCH_COMMITS}").decode().split()
    for commit in (base, head):
        project.check_out(commit)
        failed = project.failures()
        if failed is None:
            sys.exit(f"the tests of {commit} cannot be collected; name what they need after the count")
        project.deselect(failed)
    found = 0
    for fix in project.git("log", "--no-merges", "--format=%h", "-i", "-E", f"--grep={FIX}", head).decode().split():
        files = project.git("show", "--format=", "--name-only", fix).decode().splitlines()
        program = [file for file in files if file.endswith(".py") and not TEST_FILE.search(file)]
        tests = [file for file in files if Path(file).match("test_*.py") and (repository / file).exists()]
        if not program or not any(map(TEST_FILE.search, files)):
            continue
        project.check_out(head)
        try:
            project.git("apply", "--reverse", "-C1", given=project.git("show", "--format=", fix, "--", *program))
            is_detected = bool(replace(project, arguments=(tests or ["tests"]) + project.arguments[1:]).failures("-x"))
        except subprocess.SubprocessError:
            continue
        if is_detected:
            good, kind = (base, "branches") if found % 3 == 2 else (head, "single commits")
            yield Regression(
                f"{work.name} {fix}", kind, str(repository), python, good, project.commit(), project.arguments
            )
            found += 1
        if found == count:
            return
