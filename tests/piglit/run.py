"""Runs piglit's OpenCL tests on the first device of the first platform.

Piglit's own runner needs its whole 2 GB package; this needs only what `fetch` unpacks.
"""

import argparse
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from ast import literal_eval
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

TIME_LIMIT_S = 600
WRONG_TESTS = Path(__file__).with_name("wrong-tests.toml")


@dataclass(frozen=True)
class Test:
    name: str
    command: list[str]


# In the package, but missing from its profile.
UNLISTED = [
    Test("api/clenqueuemapbuffer", ["cl-api-enqueue-map-buffer"]),
    Test(
        "program/execute/ilogb",
        ["cl-program-tester", "tests/cl/program/execute/builtin/math/ilogb.cl"],
    ),
]


def list_tests(piglit: Path) -> list[Test]:
    """Reads piglit's `cl` profile."""
    with gzip.open(piglit / "tests/cl.xml.gz") as profile:
        entries = ElementTree.parse(profile).getroot().iter("Test")
    tests = UNLISTED.copy()
    for entry in entries:
        options = {option.attrib["name"]: literal_eval(option.attrib["value"]) for option in entry}
        if "filename" in options:
            command = ["cl-program-tester", options["filename"]]
        else:
            command = options["command"]
        tests.append(Test(entry.attrib["name"].replace("@", "/"), command))
    return sorted(tests, key=lambda test: test.name)


def sample(tests: list[Test], stride: int) -> list[Test]:
    """Thins out the generated tests, which repeat one pattern over many types, and no others."""
    generated = [test for test in tests if test.command[-1].startswith("generated_tests/")]
    left_out = {test.name for index, test in enumerate(generated) if index % stride}
    return [test for test in tests if test.name not in left_out]


def run(test: Test, piglit: Path, cache: str) -> tuple[str, str]:
    """Returns the result, and all that the test printed."""
    variables = os.environ | {"LD_LIBRARY_PATH": str(piglit / "lib"), "SIDECORE_CACHE_DIR": cache}
    try:
        process = subprocess.run(
            test.command,
            executable=piglit / "bin" / test.command[0],
            cwd=piglit,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=TIME_LIMIT_S,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return "timeout", ""
    reports = re.findall(r'^PIGLIT: (\{"result".*)$', process.stdout, re.MULTILINE)
    if process.returncode < 0 or not reports:
        return "crash", process.stdout
    return json.loads(reports[-1])["result"], process.stdout


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("piglit", type=Path, help="the folder that `fetch` filled")
    parser.add_argument("logs", type=Path, help="a folder for the output of each test")
    parser.add_argument("--only", default="", help="a pattern that the tests' names must hold")
    parser.add_argument("--stride", type=int, default=1, help="run one in so many generated tests")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    piglit = arguments.piglit.resolve()
    tests = sample(list_tests(piglit), arguments.stride)
    tests = [test for test in tests if re.search(arguments.only, test.name)]
    wrong = tomllib.loads(WRONG_TESTS.read_text())

    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = pool.map(lambda test: run(test, piglit, cache), tests)
        for test, (result, output) in zip(tests, outcomes, strict=True):
            log = arguments.logs / f"{test.name}.log"
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_text(output)
            if result in ("pass", "skip"):
                counts[result] += 1
            elif test.name in wrong and result == "fail":
                counts["wrong"] += 1
            else:
                counts["fail"] += 1
                print(f"{result}: {test.name} (see {log})", flush=True)

    print(f"{len(tests)} tests, of which {counts['wrong']} fail as {WRONG_TESTS.name} explains")
    print(f"piglit: {counts['pass']} passed, {counts['fail']} failed, {counts['skip']} skipped")
    sys.exit(counts["fail"] > 0 or counts["pass"] == 0)


if __name__ == "__main__":
    main()
