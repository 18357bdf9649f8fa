from dataclasses import replace

import own_modules
import pytest

from sevens.agents import load
from sevens.rules import UserError
from sevens.train import train


@pytest.mark.parametrize("name", ["Annealed", "Projected"])
def test_a_run_that_could_never_be_loaded_stops_at_its_first_update(name, tiny, tmp_path):
    with pytest.raises(UserError, match=f"{name} keeps state.*register_buffer"):
        train(replace(tiny, network=f"{own_modules.__file__}:{name}"), out=tmp_path)
    assert [file.stem for file in tmp_path.rglob("*.safetensors")] == ["checkpoint"]


@pytest.mark.filterwarnings("ignore:.*will need your code")
def test_a_constant_beside_the_weights_is_no_obstacle(tiny, tmp_path):
    network = f"{own_modules.__file__}:tempered_nine"
    train(replace(tiny, network=network), out=tmp_path)
    assert load(f"{tmp_path},network={network}").module.module.turn == 9
