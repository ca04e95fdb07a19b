"""How long the seeded random tests run. `PITON_TEST_EFFORT=10 make test` tries ten times as much."""

import os

EFFORT = int(os.environ.get("PITON_TEST_EFFORT", 1))
