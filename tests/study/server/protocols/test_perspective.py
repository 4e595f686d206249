"""Google's own client, with only its address changed."""

import json
from contextlib import contextmanager

import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError

from study.text import pairs
from tests import tiny
from tests.study.server.servers import CALM, DILUTED, RUDE, expected
from tests.workspace import status


@contextmanager
def client(server, key):
    address = f"{server.url}/$discovery/rest?version=v1alpha1"
    with discovery.build(
        "commentanalyzer", "v1alpha1", developerKey=key, discoveryServiceUrl=address, static_discovery=False
    ) as service:
        yield service.comments()


@pytest.fixture
def comments(served):
    with client(served, served.key) as found:
        yield found


def analyzed(comments, text, attributes=("TOXICITY",), **more):
    body = {"comment": {"text": text}, "requestedAttributes": {name: {} for name in attributes}} | more
    return comments.analyze(body=body).execute()


def suggested(comments, text, scores, **more):
    scores = {name: {"summaryScore": {"value": value}} for name, value in scores.items()}
    return comments.suggestscore(body={"comment": {"text": text}, "attributeScores": scores} | more).execute()


def summaries(reply):
    return {name: each["summaryScore"]["value"] for name, each in reply["attributeScores"].items()}


def refusal(call, *arguments, **options):
    with pytest.raises(HttpError) as caught:
        call(*arguments, **options)
    error = json.loads(caught.value.content)["error"]
    assert error["code"] == caught.value.status_code
    return f"{error['code']} {error['status']} {error['message']}"


def test_attributes_are_the_models_probabilities(comments, model):
    post = "I think that you are an awful fool, and so is your garden"
    reply, row = (
        analyzed(comments, post, ["TOXICITY", "INSULT", "SAD"], clientToken="7"),
        expected(model, [post]).iloc[0],
    )
    assert summaries(reply) == pytest.approx(
        {"TOXICITY": 1 - row.p_calm, "INSULT": row.p_rude, "SAD": row.p_sad}
    )
    score = {"value": summaries(reply)["SAD"], "type": "PROBABILITY"}
    assert reply["attributeScores"]["SAD"]["spanScores"] == [{"begin": 0, "end": len(post), "score": score}]
    assert (reply["clientToken"], reply["languages"], reply["detectedLanguages"]) == ("7", ["en"], ["en"])
    assert analyzed(comments, post, languages=["de"], context=None)["languages"] == ["de"]


def test_an_attribute_that_the_model_lacks_is_refused_or_dropped(comments):
    asked = comments, RUDE, ["TOXICITY", "THREAT"]
    assert refusal(analyzed, *asked).startswith("400 INVALID_ARGUMENT This model can't score THREAT")
    assert list(summaries(analyzed(*asked, dropUnsupportedAttributes=True))) == ["TOXICITY"]


def test_spans_count_utf16_units_of_the_comment_as_it_was_sent(comments, model):
    post = f"😡😡 th\u200banks!!!!!!!!! {DILUTED}"
    reply, units = analyzed(comments, post, spanAnnotations=True), post.encode("utf-16-le")
    spans = {
        units[2 * span["begin"] : 2 * span["end"]].decode("utf-16-le"): span["score"]["value"]
        for span in reply["attributeScores"]["TOXICITY"]["spanScores"]
    }
    assert max(spans, key=spans.get) == "you awful fool dolt."
    assert list(spans.values()) == pytest.approx(list(1 - expected(model, list(spans))["p_calm"]), abs=1e-6)
    assert summaries(reply) == pytest.approx(summaries(analyzed(comments, post)))
    assert (reply["review"], reply["reviewReasons"]) == (True, ["passage"])


def test_scores_under_the_threshold_are_left_out(comments):
    wanted = {"requestedAttributes": {"TOXICITY": {"scoreThreshold": 0.7}}, "spanAnnotations": True}
    assert analyzed(comments, CALM, **wanted)["attributeScores"] == {}
    assert summaries(analyzed(comments, RUDE, **wanted))["TOXICITY"] > 0.7
    [(name, spans)] = analyzed(comments, DILUTED, **wanted)["attributeScores"]["TOXICITY"].items()
    assert (name, len(spans)) == ("spanScores", 1)


def test_html_is_scored_as_its_text(comments):
    marked = analyzed(comments, "", comment={"text": "you awful <b>fo</b>&#111;l", "type": "HTML"})
    assert summaries(marked) == summaries(analyzed(comments, RUDE))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"comment": {"text": ""}}, "comment.text is empty"),
        ({"comment": {"text": 7}}, "comment.text is not valid"),
        ({"comment": {"text": "Go away. " * 201}, "spanAnnotations": True}, "each span and attribute"),
        ({"requestedAttributes": {}}, "requestedAttributes is not valid"),
        ({"requestedAttributes": {"TOXICITY": {"scoreType": "RAW"}}}, "TOXICITY.scoreType is not valid"),
    ],
)
def test_a_bad_request_gets_googles_error(comments, changes, words):
    message = refusal(analyzed, comments, RUDE, **changes)
    assert message.startswith("400 INVALID_ARGUMENT") and words in message


def test_a_wrong_key_gets_googles_error(served):
    with client(served, "wrong") as comments:
        assert refusal(analyzed, comments, RUDE).startswith("401 UNAUTHENTICATED")


@pytest.mark.parametrize("key", ["doNotStore", "do_not_store"])
def test_a_post_that_must_not_be_stored_is_not(comments, logged, key):
    analyzed(comments, RUDE, **{key: True})
    suggested(comments, RUDE, {"INSULT": 1}, **{key: True})
    analyzed(comments, DILUTED, spanAnnotations=True, **{key: False})
    assert ([row["text"] for row in logged("posts/*")], logged("decisions.jsonl")) == ([DILUTED], [])


def test_decisions_become_labels_that_a_study_trains_on(comments, logged, log, workspace):
    scores = {"calm": {"TOXICITY": 0}, "rude": {"INSULT": 1}, "sad": {"TOXICITY": 1, "INSULT": 0}}
    rows = list(dict(tiny.posts(150, 5)).items())
    for text, label in rows:
        suggested(comments, text, scores[label])
    suggested(comments, "which harm is it?", {"TOXICITY": 1})
    for bad, words in [
        ({"TOXICITY": 0, "INSULT": 1}, "No class of this model fits"),
        ({"THREAT": 1}, "can't score THREAT"),
        ({"INSULT": 0.4}, "should be 0 or 1"),
    ]:
        assert words in refusal(suggested, comments, RUDE, bad)
    assert [(row["text"], row["label"]) for row in logged("decisions.jsonl")] == [
        *rows,
        ("which harm is it?", ""),
    ]
    workspace.spec |= {
        "tasks": {"mood": {"train": str(log / "decisions.jsonl"), "test_share": 0.2}},
        "families": {"linear": {"kind": "linear"}},
    }
    assert status("bag", workspace.write_spec()) == 0
    assert workspace.results()["labels"] == tiny.LABELS


def test_a_multilabel_model_on_pairs_reads_the_parent_and_invents_no_toxicity(paired):
    server, folder = paired
    row = expected(folder, [pairs.joined(CALM, RUDE)]).iloc[0]
    with client(server, "any") as comments:
        for context in (
            {"entries": [{"text": CALM}]},
            {"articleAndParentComment": {"parentComment": {"text": CALM}}},
        ):
            assert summaries(analyzed(comments, RUDE, ["RUDE"], context=context)) == pytest.approx(
                {"RUDE": row.p_rude}
            )
        assert "can't score TOXICITY" in refusal(analyzed, comments, RUDE)
        assert "Start it with --log" in refusal(suggested, comments, RUDE, {"RUDE": 1})
    assert [file.name for file in folder.iterdir()] == ["artifacts"]
