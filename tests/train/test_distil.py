import pytest
from specimens import real_views

from sevens.agents import load
from sevens.rules import UserError
from sevens.train import distil, resume

SMALL = {"steps": 6000, "games": 64, "width": 8, "eval_opponents": ()}


def test_a_pupil_takes_on_its_teachers_choices(sevens):
    flags = "--steps 150000 --eval-games 100 --evaluations 1 --out pupil"
    assert "sevens match pupil" in sevens("distil", "outermost", *flags.split()).out
    views = real_views(2000)
    views = views[views.action_masks().sum(axis=1) > 1]
    pupil, teacher, other = (load(name).act(views) for name in ("pupil", "outermost", "smarty"))
    assert (pupil == teacher).mean() > 0.85 > (other == teacher).mean()


def test_a_pupil_of_miser_passes_by_choice(tmp_path):
    seen = []
    settings = {"rules": "shichinarabe", "steps": 150_000, "eval_opponents": "blocker"}
    distil("miser", tmp_path / "run", progress=seen.append, evaluations=1, **settings)
    assert seen[-1].win_rates["blocker"].low > 0.4


def test_a_broken_run_resumes_exactly_once_it_is_given_its_teacher_again(tmp_path):
    def highest(view):
        return max(view.playable, key=lambda card: card.rank)

    settings = SMALL | {"steps": 3000, "games": 32, "checkpoint_seconds": 0}
    whole = distil(highest, tmp_path / "whole", **settings)
    with pytest.raises(ZeroDivisionError):
        distil(highest, tmp_path / "run", progress=lambda at: 1 / (at.steps < 1000), **settings)
    with pytest.raises(UserError, match="Pass it again as teacher="):
        resume(tmp_path / "run")
    assert resume(tmp_path / "run", teacher=highest).fingerprint() == whole.fingerprint()


def test_callbacks_run_under_any_algorithm(tmp_path):
    steps = []
    distil(
        "smarty",
        tmp_path / "run",
        callbacks=lambda own, _: steps.append(own["self"].num_timesteps),
        **SMALL,
    )
    assert steps[-1] == load(tmp_path / "run").training["steps"]


@pytest.mark.filterwarnings("ignore:.*random card")
def test_a_teacher_that_cannot_teach_is_refused_before_any_work(tmp_path):
    with pytest.raises(UserError, match="no legal action"):
        distil(lambda view: None, tmp_path / "run", **SMALL)
    with pytest.raises(UserError, match="cannot play under"):
        distil("champion", tmp_path / "run", rules="shichinarabe", **SMALL)
    with pytest.raises(UserError, match="Did you mean 'blocker'"):
        distil("blokcer", tmp_path / "run", **SMALL)
    assert not (tmp_path / "run").exists()
