"""OpenAI's own client, with `base_url` set."""

import openai
import pytest

from tests.study.server.servers import CALM, DILUTED, RUDE, expected


def moderated(server, given, key=None, **options):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=key or server.key, max_retries=0) as client:
        return client.moderations.create(input=given, model="omni-moderation-latest", **options)


def test_results_are_the_models_answers_and_no_category_is_made_up(served, model):
    posts = [RUDE, CALM, "alas lonely tears", DILUTED]
    reply, table = moderated(served, posts), expected(model, posts)
    assert (reply.model, reply.id[:5]) == (model.name, "modr-")
    assert [result.flagged for result in reply.results] == [True, False, True, True]
    assert [result.review_reasons for result in reply.results] == [[], [], [], ["passage"]]
    for result, row in zip(reply.results, table.itertuples(), strict=True):
        scores = result.category_scores
        assert (scores.self_harm_intent, scores.rude) == pytest.approx((row.p_sad, row.p_rude))
        assert result.categories.self_harm_intent == (row.label == "sad")
        assert scores.hate is result.categories.hate is None


def test_typed_parts_are_one_post(served):
    [parts] = moderated(served, [{"type": "text", "text": text} for text in (CALM, RUDE)]).results
    assert [parts] == moderated(served, f"{CALM}\n{RUDE}").results


def test_a_multilabel_model_flags_any_label(paired):
    [result] = moderated(paired[0], RUDE, "any").results
    assert (result.flagged, result.categories.rude, result.categories.sad) == (True, True, False)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ([], "empty list"),
        (7, "input"),
        ([{"type": "image_url", "image_url": {"url": "x"}}], "should be 'text'"),
    ],
)
def test_a_bad_request_gets_openais_error(served, given, words):
    with pytest.raises(openai.BadRequestError, match=words) as caught:
        moderated(served, given)
    assert caught.value.type == "invalid_request_error"


def test_a_wrong_key_gets_openais_error(served):
    with pytest.raises(openai.AuthenticationError) as caught:
        moderated(served, RUDE, "wrong")
    assert caught.value.code == "invalid_api_key"


def test_a_post_that_must_not_be_stored_is_not(served, logged):
    moderated(served, RUDE, extra_body={"doNotStore": True})
    moderated(served, CALM)
    assert [row["text"] for row in logged("posts/*")] == [CALM]
