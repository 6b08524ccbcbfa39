"""`task=spectrum`, and the responses that it draws."""

import numpy as np
import pytest
from command import SMALL


def test_the_response_of_gcn_keeps_its_sign(gcn):
    run = gcn(*SMALL, "train.epochs=1")
    learned = gcn("task=spectrum", f"source={run.folder}").json("spectrum.json")["learned"]
    assert learned["kind"] == "gain"
    assert learned["layers"]["1"]["mean"] == pytest.approx(1 - np.array(learned["lambda"]))
