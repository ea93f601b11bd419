import itertools
import pickle

import pytest
import torch
import torchcrf
from torch.testing import assert_close

from seqbp import ImpossibleError, SeqbpError
from seqbp.corpus.spans import Scheme, read_spans
from seqbp.integrations.torch import CRF, REDUCTIONS, UNLABELLED

TAGS = 4


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def randomised(layer, dtype=torch.float64):
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter)
    return layer.to(dtype)


def batch(lengths, dtype=torch.float64, count=TAGS):
    """Emissions, tags and mask, with the batch first."""
    shape = len(lengths), max(lengths)
    mask = torch.arange(shape[1]) < torch.tensor(lengths)[:, None]
    return torch.randn(*shape, count, dtype=dtype, requires_grad=True), torch.randint(count, shape), mask


def enumerated(layer, emissions, permits=lambda path: True):
    """{path: probability} for one sequence, differentiable."""
    paths = [path for path in itertools.product(range(layer.num_tags), repeat=len(emissions)) if permits(path)]
    tags = torch.tensor(paths)
    scores = emissions[torch.arange(len(emissions)), tags].sum(1) + layer.transitions[tags[:, :-1], tags[:, 1:]].sum(1)
    scores = scores + layer.start_transitions[tags[:, 0]] + layer.end_transitions[tags[:, -1]]
    return dict(zip(paths, scores.softmax(0)))


def with_gradients(value, layer, emissions, upstream=None):
    return value, *torch.autograd.grad(value, [emissions, *layer.parameters()], upstream)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("masked", [False, True])
def test_a_pytorch_crf_checkpoint_gives_the_same_answers(dtype, reduction, batch_first, masked, tmp_path):
    theirs, ours = randomised(torchcrf.CRF(17, batch_first), dtype), CRF(17, batch_first).to(dtype)
    torch.save(theirs.state_dict(), tmp_path / "crf.pt")
    ours.load_state_dict(torch.load(tmp_path / "crf.pt"))
    emissions, tags, mask = (each if batch_first else each.transpose(0, 1) for each in batch([9, 1, 4], dtype, 17))
    mask, upstream = mask if masked else None, torch.randn((3,) if reduction == "none" else (), dtype=dtype)
    found, expected = (
        with_gradients(layer(emissions, tags, mask, reduction), layer, emissions, upstream) for layer in (ours, theirs)
    )
    assert_close(found, expected)
    assert ours.decode(emissions, mask) == theirs.decode(emissions, mask)
    with torch.no_grad():
        assert_close(ours(emissions, tags, mask, reduction), expected[0])


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize("partial", [False, True])
def test_gradcheck(reduction, partial):
    layer = randomised(CRF(TAGS, True, forbidden=[(3, 0), (None, 3)]))
    emissions, tags, mask = batch([4, 0, 1, 3])
    tags = tags % 3
    if partial:
        tags[:, ::2] = UNLABELLED
    names = [name for name, _ in layer.named_parameters()]

    def likelihood(emissions, *weights):
        return torch.func.functional_call(layer, dict(zip(names, weights)), (emissions, tags, mask, reduction))

    assert torch.autograd.gradcheck(likelihood, (emissions, *layer.parameters()))


def test_constraints_candidates_and_marginals_against_enumeration():
    layer = randomised(CRF(TAGS, True, forbidden=[(0, 1), (None, 2), (3, None)]))
    emissions, _, _ = batch([4])
    allowed = torch.ones(1, 4, TAGS, dtype=torch.bool)
    allowed[0, 1, 2] = False
    paths = enumerated(
        layer, emissions[0], lambda p: (0, 1) not in itertools.pairwise(p) and 2 not in p[:2] and p[-1] != 3
    )
    marginals = sum(p.detach() * torch.eye(TAGS)[list(path)].double() for path, p in paths.items())
    assert_close(layer.marginals(emissions, allowed=allowed)[0], marginals)
    assert layer.decode(emissions, allowed=allowed) == [list(max(paths, key=paths.get))]

    candidates = torch.ones_like(allowed)
    candidates[0, 2, :2] = False
    unknown = torch.tensor([[UNLABELLED, UNLABELLED, 3, UNLABELLED]])
    for tags, third in (candidates, {2, 3}), (unknown, {3}):
        expected = sum(p for path, p in paths.items() if path[2] in third).log()
        gradients = torch.autograd.grad(expected, [emissions, *layer.parameters()], retain_graph=True)
        assert_close(with_gradients(layer(emissions, tags, allowed=allowed), layer, emissions), (expected, *gradients))


def test_an_unreachable_state_has_a_gradient_of_zero():
    layer, (emissions, tags, mask) = randomised(CRF(TAGS, True)), batch([5, 3])
    layer.transitions.data[:, 3] = layer.start_transitions.data[3] = -torch.inf
    results = with_gradients(layer(emissions, tags % 3, mask), layer, emissions)
    assert all(result.isfinite().all() for result in results)
    assert not results[1][..., 3].any()


def test_a_path_that_starts_far_behind_keeps_its_gradient():
    layer = CRF(2, True, forbidden=[(0, 1), (1, 0)]).double()
    emissions = torch.tensor([[[0, -5000], [-torch.inf, 0]]], dtype=torch.float64, requires_grad=True)
    for result in with_gradients(layer(emissions, torch.tensor([[1, 1]])), layer, emissions):
        assert_close(result, torch.zeros_like(result))


def test_masked_positions_are_skipped_whatever_they_hold():
    layer, (emissions, tags, _) = randomised(CRF(TAGS, True)), batch([5])
    mask = torch.tensor([[0, 1, 0, 1, 1]], dtype=torch.uint8)
    kept, spoilt = mask[0].bool(), emissions.masked_fill(mask[..., None] == 0, torch.nan)
    assert_close(
        with_gradients(layer(spoilt, tags.masked_fill(mask == 0, 99), mask), layer, emissions),
        with_gradients(layer(emissions[:, kept], tags[:, kept]), layer, emissions),
    )
    assert layer.decode(spoilt, mask) == layer.decode(emissions[:, kept])
    assert_close(layer.marginals(spoilt, mask).sum(2), mask.double())


@pytest.mark.parametrize("shape", [(0, 3), (3, 0)])
def test_an_empty_batch(shape):
    layer, emissions = CRF(TAGS, True), torch.zeros(*shape, TAGS, requires_grad=True)
    value = layer(emissions, torch.zeros(shape, dtype=torch.long), reduction="token_mean")
    assert not any(result.any() for result in with_gradients(value, layer, emissions))
    assert layer.decode(emissions) == [[]] * shape[0]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_emissions_give_a_float32_loss(dtype):
    layer, (emissions, tags, mask) = CRF(TAGS, True), batch([5, 2], dtype)
    value, gradient, *_ = with_gradients(layer(emissions, tags, mask), layer, emissions)
    assert_close(value, layer(emissions.float(), tags, mask))
    assert gradient.dtype == dtype


@pytest.mark.parametrize(
    ("scheme", "names"),
    [
        ("bio", "O I-X B-X B-Y I-Y"),
        ("bioes", "S-X O B-X I-X E-X"),
        ("bmes", "X-S O X-B X-M X-E"),
        ("ioe2", "O I-X E-X I-Y E-Y"),
        ("io", "O W X Y Z"),
    ],
)
def test_entities_are_well_formed_and_have_exact_probabilities(scheme, names):
    names = names.split()
    layer = pickle.loads(pickle.dumps(randomised(CRF.for_spans(names, scheme, batch_first=True))))
    assert layer.state_dict().keys() == torchcrf.CRF(5).state_dict().keys()
    emissions, _, mask = batch([4, 3, 4], count=5)
    found = layer.entities(emissions, mask)
    assert any(found)
    for spans, scores, kept in zip(found, emissions, mask):
        paths = enumerated(
            layer, scores[kept], lambda path: not Scheme.for_tags(names, scheme).repair([names[t] for t in path])[1]
        )
        spans_of = {path: read_spans([names[tag] for tag in path], scheme) for path in paths}
        assert [span[:3] for span in spans] == spans_of[max(paths, key=paths.get)]
        for span in spans:
            assert span.probability == pytest.approx(sum(p.item() for t, p in paths.items() if span[:3] in spans_of[t]))


ZEROS, PATH = torch.zeros(3, 2, TAGS), torch.zeros(3, 2, dtype=torch.long)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda crf: crf(ZEROS[0], PATH), "3 axes"),
        (lambda crf: crf(ZEROS[..., :3], PATH), r"emissions must have shape \(3, 2, 4\)"),
        (lambda crf: crf(ZEROS, PATH.T), "tags must have shape"),
        (lambda crf: crf(ZEROS, PATH.float()), "integers"),
        (lambda crf: crf(ZEROS, PATH.tolist()), "must be a tensor"),
        (lambda crf: crf(ZEROS, PATH - 1), r"tags\[0, 0\] is -1"),
        (lambda crf: crf(ZEROS, PATH + TAGS), r"tags\[0, 0\] is 4"),
        (lambda crf: crf(ZEROS, PATH, PATH.T), "mask must have shape"),
        (lambda crf: crf(ZEROS, PATH, reduction="max"), "unknown reduction"),
        (lambda crf: crf.decode(ZEROS.index_fill(0, torch.tensor(2), torch.nan)), r"emissions\[2, 0, 0\] is nan"),
        (lambda crf: crf.decode(ZEROS, allowed=ZEROS), "boolean"),
        (lambda crf: crf.entities(ZEROS), "for_spans"),
        (lambda crf: torch.autograd.grad(crf(ZEROS, PATH), crf.transitions, create_graph=True), "second derivative"),
        (lambda _: CRF(0), "num_tags"),
        (lambda _: CRF(2, forbidden=[(0, 2)]), "forbidden state"),
        (lambda _: CRF(2, forbidden=(0, 1)), "forbidden pair"),
        (lambda _: CRF.for_spans(["NOUN", "VERB"]), "mark spans"),
        (lambda _: CRF.for_spans(["O", "B-X", "I-X", "E-X", "S-X"]), "'E-X' cannot occur in the span scheme 'bio'"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(SeqbpError, match=cause):
        call(CRF(TAGS))


@pytest.mark.parametrize("last", [0, UNLABELLED])
def test_tags_that_break_a_constraint_name_their_sequence(last):
    with pytest.raises(ImpossibleError, match="tags of sequence 1"):
        CRF(TAGS, True, forbidden=[(1, 2)])(torch.zeros(2, 3, TAGS), torch.tensor([[0, 0, 0], [1, 2, last]]))


def test_from_pretrained_initialises_a_new_layer_and_keeps_a_saved_one(tmp_path):
    import transformers

    class Tagger(transformers.BertPreTrainedModel):
        def __init__(self, config):
            super().__init__(config)
            self.bert, self.crf = transformers.BertModel(config), CRF(40, forbidden=[(0, 1)])
            self.post_init()

    config = transformers.BertConfig(vocab_size=9, hidden_size=4, num_hidden_layers=1, num_attention_heads=1)
    transformers.BertModel(config).save_pretrained(tmp_path / "encoder")
    fresh = Tagger.from_pretrained(tmp_path / "encoder")
    for parameter in fresh.crf.parameters():
        assert parameter.abs().max() <= 0.1 and parameter.std() > 0.03 and parameter.requires_grad
    randomised(fresh.crf, torch.float32)
    fresh.save_pretrained(tmp_path / "tuned")
    assert_close(Tagger.from_pretrained(tmp_path / "tuned").crf.state_dict(), fresh.crf.state_dict())


def test_a_layer_from_the_meta_device():
    with torch.device("meta"):
        emptied, assigned = CRF(40), CRF(40)
    assert 0.03 < emptied.to_empty(device="cpu").transitions.std() < 0.1
    assigned.load_state_dict(weights := randomised(CRF(40)).state_dict(), assign=True)
    assert_close(assigned.transitions.data, weights["transitions"])


@pytest.mark.parametrize(("weight", "dtype"), [(6e4, torch.half), (-6e4, torch.half), (6e4, torch.float)])
@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_a_grad_scaler_skips_an_overflow(weight, dtype, reduction):
    layer, gain, scaler = CRF(TAGS), torch.nn.Parameter(torch.tensor(weight)), torch.amp.GradScaler("cpu")
    optimiser, before = torch.optim.SGD([gain, *layer.parameters()], 1.0), layer.transitions.detach().clone()
    loss = -layer(((ZEROS + 2).half() * gain.half()).to(dtype), PATH, reduction=reduction)
    assert loss.shape == ((2,) if reduction == "none" else ())
    scaler.scale(loss.sum()).backward()
    scaler.step(optimiser)
    scaler.update()
    assert gain.item() == weight and torch.equal(layer.transitions, before) and scaler.get_scale() == 2**15


def test_a_trace_and_an_additive_mask_are_refused():
    with pytest.raises(SeqbpError, match="trace would freeze"):
        torch.jit.trace(CRF(TAGS), (ZEROS, PATH))
    with pytest.raises(SeqbpError, match="mask must be 1"):
        CRF(TAGS).decode(ZEROS, torch.ones(3, 2).tril().log())


def test_a_checkpoint_keeps_the_constraints(tmp_path):
    saved, loaded = (torch.nn.Sequential(CRF(TAGS, forbidden=pairs)) for pairs in ([(0, 1), (None, 2)], []))
    torch.save(saved.state_dict(), tmp_path / "crf.pt")
    loaded.load_state_dict(torch.load(tmp_path / "crf.pt"))
    assert_close(loaded[0].marginals(ZEROS), saved[0].marginals(ZEROS))
    assert not loaded[0].marginals(ZEROS)[0, :, 2].any()
