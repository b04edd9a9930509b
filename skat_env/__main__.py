"""`python -m skat_env` is the `skat` command."""

from skat_env.cli import main

if __name__ == "__main__":
    main()
