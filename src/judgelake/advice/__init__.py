"""The answer, the gate and the diff: `evidence` reads the marts, `decisions` decides, and `sentences` words it."""
