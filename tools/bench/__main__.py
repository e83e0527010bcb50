"""List the benchmarks, or run one. The exit status is 1 if it misses a target."""

import argparse
import ast
import importlib
import sys
import tempfile
from pathlib import Path

from tools.kit.report import Targets
from tools.kit.timing import one_thread

COMMAND = "python -m tools.bench"


def summaries():
    """Read from the source, so that listing needs none of the benchmarks' dependencies."""
    return {
        path.stem: ast.get_docstring(ast.parse(path.read_bytes())).partition("\n")[0]
        for path in sorted(Path(__file__).parent.glob("[!_]*.py"))
    }


def parse(name, benchmark, words):
    parser = argparse.ArgumentParser(
        f"{COMMAND} {name}",
        description=benchmark.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    if getattr(benchmark, "NEEDS_DATA", True):
        parser.add_argument(
            "data", type=Path, metavar="DATA", help="the folder with data/images and data/sounds"
        )
    parts = {part.__name__: part for part in getattr(benchmark, "PARTS", ())}
    if parts:
        parser.add_argument(
            "parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; all by default"
        )
    if hasattr(benchmark, "add_arguments"):
        benchmark.add_arguments(parser)

    arguments = parser.parse_intermixed_args(words)
    if "data" in arguments and not (arguments.data / "data").is_dir():
        parser.error(f"{arguments.data} holds no folder named data")
    if parts:
        if unknown := set(arguments.parts) - parts.keys():
            parser.error(f"there is no part {min(unknown)}")
        arguments.parts = [parts[part] for part in arguments.parts or parts]
    return arguments


def main(name="--help", *words):
    known = summaries()
    if name in ("-h", "--help"):
        print(f"usage: {COMMAND} NAME [--help] ...\n\n{__doc__}\n")
        for each, summary in known.items():
            print(f"  {each:{max(map(len, known))}}  {summary}")
        return 0
    if name not in known:
        return f"There is no benchmark {name}; `{COMMAND}` lists them."

    benchmark = importlib.import_module(f"tools.bench.{name}")
    arguments, targets = parse(name, benchmark, list(words)), Targets()
    if getattr(benchmark, "ONE_THREAD", False):
        one_thread()
    with tempfile.TemporaryDirectory() as scratch:
        arguments.scratch = Path(scratch)
        benchmark.run(arguments, targets)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
