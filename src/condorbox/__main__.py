"""The `condorbox` command."""

import sys


def main() -> None:
    try:
        from condorbox import cli
    except KeyboardInterrupt:  # the imports take long enough for one
        sys.exit(130)
    cli.main(prog_name="condorbox")


if __name__ == "__main__":
    main()
