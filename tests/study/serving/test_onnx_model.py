"""An ONNX copy answers as the members that it was made from."""

import threading

import numpy as np
import onnx
import pytest
import torch

from study.core.errors import StudyError, UserError
from study.core.targets import LabelSets
from study.ensembles.decision import Decision, LabelDecision
from study.ensembles.soft import Soft
from study.ensembles.system import System
from study.export.checking import check_conversion
from study.export.coverage import check_covered
from study.export.forms import Form
from study.members.base import TRUNK
from study.members.cores import Cores
from study.members.kinds import KINDS, parse_family
from study.members.rows import Rows, Seeds
from study.members.transformer.onnx.graph import Graph
from study.members.transformer.onnx.stages import Stage
from study.serving.ensemble import FORMAT, MANIFEST, SYSTEM, Ensemble, Manifest, bag_folder, weights_folder
from study.text import pairs
from study.text.passages import Passages
from tests import tiny

TEXTS, LABELS = zip(*tiny.posts(48), strict=True)
POSTS = [*TEXTS[:12], "", " \t", "YOU [SEP] Fool\x1f😡 तुम", "the kind soup " * 9 + "alas " * 30]


def saved(folder, families, multilabel=False, paired=False, passages=None):
    """An ensemble of two members of each family."""
    texts = list(map(pairs.joined, TEXTS[::-1], TEXTS) if paired else TEXTS)
    targets = np.array([tiny.LABELS.index(label) for label in LABELS])
    rows = Rows(texts, np.eye(3, dtype=np.int8)[targets] if multilabel else targets)
    for name, block in families.items():
        for index in range(2):
            member = KINDS[block["kind"]](parse_family(block), 3)
            member.for_task(LabelSets(3) if multilabel else member.target, passages).fit(
                rows, Seeds(*[index] * 4)
            )
            member.save(weights_folder(folder, name, index), with_trunk=False)
        if member.trunk:
            member.trunk.save(bag_folder(folder, name) / TRUNK)
    members = {name: [0, 1] for name in families}
    manifest = Manifest(
        format=FORMAT,
        labels=tiny.LABELS,
        members=members,
        aggregations={},
        separator="," if multilabel else None,
        text_columns=("parent", "text") if paired else ("text",),
    )
    decision = LabelDecision(thresholds=[0.3, 0.4, 0.5]) if multilabel else Decision()
    (folder / MANIFEST).write_text(manifest.model_dump_json())
    (folder / SYSTEM).write_text(System("all", members, "soft", Soft(), decision=decision).to_json())
    return folder


def tuned(encoder, **changes):
    return tiny.family(encoder, epochs=1, **changes)


def frozen(encoder, **changes):
    return {"kind": "frozen", "encoder": encoder, "max_length": 16, "precision": "float32"} | changes


def assert_alike(source, posts=POSTS):
    native, converted = Ensemble(source), Ensemble(Form(onnx=True).of(source))
    found = converted.model_probabilities(posts)
    for name, expected in native.model_probabilities(posts).items():
        np.testing.assert_allclose(found[name], expected, atol=2e-5, err_msg=name)
    columns = ["label", "truncated"]
    assert converted.predict(posts)[columns].equals(native.predict(posts)[columns])
    return converted


@pytest.mark.parametrize("name", ["bert", "roberta", "xlm-roberta", "camembert", "mpnet", "distilbert"])
def test_each_architecture(tmp_path, encoder, name):
    families = {"tuned": tuned(encoder(name)), "frozen": frozen(encoder(name))}
    converted = assert_alike(saved(tmp_path / "model", families))
    assert converted.answers(POSTS)["truncated"].tolist() == [False] * (len(POSTS) - 1) + [True]


def test_each_kind_and_head(tmp_path, encoder):
    families = {
        **{kind: {"kind": kind} for kind in ("naive_bayes", "svc")},
        "linear": {"kind": "linear", "most_characters": 30},
        "soup": tuned(encoder(), soup=2, pooling="mean", fitted_head=True),
        "deep": tuned(encoder(), pooling="last", head=[8, 4], activation="tanh"),
        "branch": tuned(encoder(), frozen_layers=1),
        "head": tuned(encoder(), frozen_layers="all", head=[8]),
    }
    assert_alike(saved(tmp_path / "model", families))


def test_several_labels_on_pairs_in_passages(tmp_path, encoder):
    families = {"linear": {"kind": "linear"}, "tuned": tuned(encoder()), "frozen": frozen(encoder())}
    source = saved(tmp_path / "model", families, multilabel=True, paired=True, passages=Passages(8, 6, 40))
    assert_alike(source, list(map(pairs.joined, POSTS * 2, POSTS[::-1] + POSTS)))


def test_members_on_one_encoder_share_its_layers_and_its_pass(tmp_path, encoder, monkeypatch):
    families = {"frozen": frozen(encoder()), "branch": tuned(encoder(), frozen_layers=1)}
    converted, runs, run = assert_alike(saved(tmp_path / "model", families)), [], Stage._run
    monkeypatch.setattr(Stage, "_run", lambda stage, inputs: runs.append(stage) or run(stage, inputs))
    converted.answers(["you fool"])
    # The lower layer, the frozen upper one, and each branch's own.
    assert len(runs) == len(list(tmp_path.rglob("*.onnx"))) == 4


def test_int8_is_close_and_takes_nothing_from_a_posts_neighbours(tmp_path, encoder):
    source = saved(tmp_path / "model", {"bert": tuned(encoder()), "mpnet": tuned(encoder("mpnet"))})
    converted = Ensemble(folder := Form(onnx=True, int8=True).of(source))
    together = converted.probabilities(TEXTS)[0]
    np.testing.assert_allclose(together, Ensemble(source).probabilities(TEXTS)[0], atol=0.03)
    np.testing.assert_allclose(together, [converted.probabilities([text])[0][0] for text in TEXTS], atol=1e-6)
    graph = onnx.load(next(folder.rglob("*.onnx"))).graph
    arrays = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    largest = max(abs(arrays[node.input[1]]).max() for node in graph.node if "Integer" in node.op_type)
    assert 2 * 255 * int(largest) < 2**15  # or AVX2 would saturate
    with pytest.raises(StudyError, match="probabilities of bert are off"):
        check_conversion(converted, source, TEXTS)


def test_a_frozen_family_in_int8_answers_alike_in_an_onnx_model_beside_one_that_is_not(tmp_path, encoder):
    families = {"quantized": frozen(encoder(), int8=True), "branch": tuned(encoder(), frozen_layers=1)}
    source = saved(tmp_path / "model", families)
    check_conversion(assert_alike(source), source, POSTS)
    native = Ensemble(source)
    assert {"onnx", "onnxruntime"} < native.needs
    converted = Ensemble(Form(onnx=True, int8=True).of(source))
    np.testing.assert_allclose(
        *(each.model_probabilities(POSTS)["quantized"] for each in (converted, native)), atol=2e-5
    )


def test_encoders_answer_side_by_side_as_they_do_in_turn(tmp_path, encoder, monkeypatch):
    families = {
        "linear": {"kind": "linear"},
        "frozen": frozen(encoder()),
        "other": tuned(encoder("mpnet")),
        "branch": tuned(encoder(), frozen_layers=1),
    }
    folder = Form(onnx=True, int8=True).of(saved(tmp_path / "model", families))
    in_turn = Ensemble(folder).model_probabilities(POSTS)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    converted, run = Ensemble(folder), Stage._run
    np.testing.assert_equal(converted.model_probabilities(POSTS), in_turn)

    both = threading.Barrier(2, timeout=60)

    def meeting(stage, inputs):
        if not stage.below:  # the trunk, and each of the other family's two members
            met.append(stage)
            if stage in met[:2]:
                both.wait()
        return run(stage, inputs)

    met = []
    monkeypatch.setattr(Stage, "_run", meeting)
    converted.answers(["you fool"])
    assert len(met) == 3


def test_a_token_of_zeros_has_a_product_of_zeros(tmp_path):
    graph = Graph(int8=True)
    weight = torch.linspace(-1, 1, 24).view(3, 8)
    graph.output("found", graph.product(graph.input("below", onnx.TensorProto.FLOAT, [1, 2, 8]), weight))
    stage = Stage(tmp_path / graph.save(tmp_path), None, Cores())
    [[zeros, ones]] = stage._run({"below": np.array([[[0] * 8, [1] * 8]], np.float32)})["found"]
    assert zeros.tolist() == [0, 0, 0]
    np.testing.assert_allclose(ones, weight.sum(1), atol=0.03)


def test_every_family_that_cannot_be_covered_is_named(encoder):
    blocks = {"words": {"kind": "lstm"}, "fine": tuned(encoder()), "xl": tuned(encoder("xlnet"))}
    with pytest.raises(UserError, match=r"words: its kind is lstm.*\n  xl: its encoder is a xlnet"):
        check_covered({name: parse_family(block) for name, block in blocks.items()})
