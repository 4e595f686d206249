import pytest

from pipelines.shipped import resolve_spec
from study.data.load import load_task
from study.spec import Spec, recipe

POST = "That was not what I had in mind, and you know it. "


def spec_for(posts, metric="macro_f1", accelerated=False):
    blocks = recipe.default_recipe(posts, metric, accelerated)
    return Spec.model_validate({"name": "posts", "tasks": {"posts": {"train": "posts.csv"}}} | blocks)


@pytest.mark.parametrize(
    ("rows", "sentences", "epochs", "members"),
    [(10, 2, 10, 10), (3500, 2, 4, 6), (3500, 4, 4, 3), (3500, 400, 4, 2), (100_000, 2, 2, 2)],
)
def test_more_text_gets_fewer_epochs_and_members(rows, sentences, epochs, members):
    large = spec_for([POST * sentences] * rows).families["large"]
    assert (large.epochs, large.members) == (epochs, members)


def test_an_accelerator_trains_full_bags_of_whole_encoders():
    large = spec_for([POST * 2] * 100_000, accelerated=True).families["large"]
    assert (large.members, large.frozen_layers) == (10, 0)


def test_the_benchmarks_study_is_the_default_recipe_but_for_its_size(real_data):
    study = resolve_spec("benchmarks")
    for task in study.tasks.values():
        default = spec_for(load_task(task).texts("train"), task.metric)
        for name, family in default.families.items():
            assert task.families[name].changed({"members": family.members}) == family
        assert (study.combiners, study.analysis) == (default.combiners, default.analysis)


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Thanks, that was the best advice that I have had on this board", True),
        ("lol wtf is this, u are so wrong", True),
        ("यह वीडियो बहुत अच्छा है nice", False),
        ("bhai ye video bahut accha hai, keep going", False),
        ("Das ist der beste Rat, den ich hier bekommen habe", False),
    ],
)
def test_the_language_picks_the_encoder(text, english):
    assert recipe.is_english([text]) == english
