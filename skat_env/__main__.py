"""`python -m skat_env` is the `skat` command."""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:  # The working folder goes last, so that it hides no standard module.
        sys.path.append(sys.path.pop(0))
    from skat_env.cli import main

    main()
