"""Copy the client into another repository, as one package that needs only httpx and attrs.

The same as `judge-client vendor`, from a checkout in which nothing is installed.
Exit status: 0 done or up to date, 1 stale or edited (with --check), 2 could not run.
"""

import argparse
import sys

import _without_generated  # noqa: F401
from judge_client._cli import running, vendor


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    vendor.add_arguments(parser)
    args = parser.parse_args()
    return running.run(lambda: vendor.vendor(args))


if __name__ == "__main__":
    sys.exit(main())
