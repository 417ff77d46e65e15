"""Every interval, test, fit and pick, as a pure function of arrays. docs/metrics.md states the methods.

The last axis of an array runs over items, and any before it over judges. NaN stands for what cannot be measured.
Nothing here imports the rest of judgelake.
"""
