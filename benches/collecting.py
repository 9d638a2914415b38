"""Measures `collect`, without its fault datasets, beside PIT's own run with a full matrix. It needs a JDK and Maven.

Both get a release of Commons CLI as a folder, build it, and run all of its mutants on one thread.
"""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from harness import agree, row, run

RELEASE = "commons-cli:commons-cli:1.4"
PIT = "org.pitest:pitest-maven:1.25.9"
MAVEN = ["mvn", "--batch-mode", "--quiet", "--file"]
POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>bench</groupId><artifactId>cli</artifactId><version>1</version>
  <properties>
    <maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
    <project.build.sourceEncoding>ISO-8859-1</project.build.sourceEncoding>
  </properties>
  <dependencies><dependency>
    <groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope>
  </dependency></dependencies>
</project>
"""


def unpack(folder: Path) -> None:
    folder.mkdir()
    (folder / "pom.xml").write_text(POM)
    for kind, home in (("sources", "main"), ("test-sources", "test")):
        flags = [f"-Dartifact={RELEASE}:jar:{kind}", f"-DoutputDirectory={folder}/src/{home}/java"]
        run(folder, "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:unpack", *flags, program=MAVEN)
    shutil.rmtree(folder / "target")


def pit(project: Path, *flags: str) -> float:
    wanted = [
        "-DtargetClasses=org.apache.*",
        "-DtargetTests=org.apache.*",
        "-DfullMutationMatrix",
        "-DoutputFormats=XML",
    ]
    # As `collect` sets them.
    wanted += ["-DjvmArgs=-XX:TieredStopAtLevel=1", "-DtimeoutConstant=2000", "-DtimeoutFactor=2"]
    return run(project, "test-compile", f"{PIT}:mutationCoverage", *wanted, *flags, program=MAVEN).seconds


def collect(project: Path, out: Path, *flags: object) -> float:
    wanted = ["--sstubs", 0, "--reverts", 0, "--mutants", 1_000_000]
    return run("collect", project, *wanted, *flags, "--work", out / "work", "--out", out / "subject").seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        unpack(project := folder / "project")
        # So that neither has anything to download.
        pit(shutil.copytree(project, folder / "warm"), "-Dpit.dryRun")
        collect(project, folder / "warm", "--stop-after", "build")
        ours, theirs = collect(project, folder), pit(project)
        mine = run("inspect", folder / "subject", "--json").json()
        peers = run("inspect", project / "target/pit-reports/mutations.xml", "--json").json()
        agree("the number of mutants", mine["mutants"], peers["mutants"])
        kills = f"{mine['kill_pairs']:,} kills against {peers['kill_pairs']:,}"
        # Whether a mutant runs out of time, and so has no known killers, varies a little.
        agree(kills, abs(mine["kill_pairs"] / peers["kill_pairs"] - 1) < 0.03, True)
        row(f"collect, {RELEASE}", ours, theirs, f"{mine['mutants']:,} mutants, {mine['tests']} tests; {kills}")


if __name__ == "__main__":
    main()
