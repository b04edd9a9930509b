"""Trials that end as they would on a faulty GPU. A trial's own process imports them from here."""

import os


def crash(gpu):
    print("a banner of the driver")
    os.write(2, b"a warning\nLLVM ERROR: out of memory\n")
    os._exit(3)


def chatter(gpu):
    print("a banner of the driver", end="")
