"""The `condorbox` command."""

import sys


def main() -> None:
    try:
        from condorbox import cli
    except KeyboardInterrupt:  # the imports take long enough for one
        sys.exit(130)
    if sys.platform == "win32" and sys.stdout:
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe there has a code page, which lacks most letters
    # On Windows click would expand *, ~ and $NAME in every argument, even in a quoted line for the job's shell.
    cli.main(prog_name="condorbox", windows_expand_args=False)


if __name__ == "__main__":
    main()
