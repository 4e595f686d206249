import pytest

from study.text import pairs
from tests.study.server.servers import CALM, RUDE, expected

CONFIG = """<View>
  <Text name="post" value="$body"/>
  <Choices name="sure" toName="post"><Choice value="yes"/><Choice value="sad"/></Choices>
  <Choices name="mood" toName="post">
    <Choice value="Calm"/><Choice value="Insulting" alias="rude"/><Choice value="sad"/>
  </Choices>
</View>"""


def predicted(server, rows, config=CONFIG):
    return server.post(
        "/label-studio/predict", {"tasks": [{"data": row} for row in rows], "label_config": config}
    )


def test_predictions_use_the_projects_own_names_and_are_not_logged(served, model, logged):
    assert served.ask("GET", "/label-studio/health").json()["status"] == "UP"
    assert served.post("/label-studio/setup", {"schema": CONFIG}).json() == {"model_version": model.name}
    assert served.post("/label-studio/webhook", {"action": "START_TRAINING"}).json() == {}
    results, table = (
        predicted(served, [{"body": RUDE}, {"body": CALM}]).json()["results"],
        expected(model, [RUDE, CALM]),
    )
    assert [each["result"] for each in results] == [
        [{"from_name": "mood", "to_name": "post", "type": "choices", "value": {"choices": [choice]}}]
        for choice in ("rude", "Calm")
    ]
    assert [each["score"] for each in results] == pytest.approx([table.p_rude[0], table.p_calm[1]])
    assert logged("posts/*") == []


def test_a_label_that_the_project_does_not_offer_ticks_nothing(served):
    config = CONFIG.replace('<Choice value="Calm"/>', "")
    assert predicted(served, [{"body": CALM}], config).json()["results"][0]["result"] == []


def test_a_multilabel_model_on_pairs(paired):
    (server, folder), post = paired, f"{RUDE} alas lonely tears"
    [found] = predicted(server, [{"parent": CALM, "body": post}]).json()["results"]
    labels = expected(folder, [pairs.joined(CALM, post)]).label[0].split(",")
    assert [choice.lower() for choice in found["result"][0]["value"]["choices"]] == labels


@pytest.mark.parametrize(
    ("rows", "config", "words"),
    [
        ([{"text": RUDE}], CONFIG, 'Task 1 has no "body"'),
        ([{"body": [RUDE]}], CONFIG, "task 1 is a list"),
        ([], "<View>", "not valid XML"),
        ([], '<!DOCTYPE a [<!ENTITY b "c">]><View/>', "declares entities"),
        ([], CONFIG.replace("<Text", "<Image"), "Add a <Choice> for each of: calm, rude, sad"),
    ],
)
def test_a_project_that_cannot_be_answered_is_told_why(served, rows, config, words):
    reply = predicted(served, rows, config)
    assert (reply.status_code, words in reply.json()["error"]) == (400, True)
