#!/usr/bin/env python3
"""Make every missing judge call. Runs as `ray job submit ray_jobs/judge_all.py`, with `judgelake judge`'s flags."""

import sys

from judgelake.cli.main import main
from judgelake.system.environment import restore_home

if __name__ == "__main__":
    restore_home()
    sys.exit(main(["judge", *sys.argv[1:]], native=True))
