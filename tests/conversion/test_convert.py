import json
import shutil

import gguf
import numpy as np
import pytest
import torch

import vocant
from support.codecs import SOUND
from support.outetts import CODEBOOK
from support.running import Runner, error, llama_cpp_outputs, load_vocoder
from vocant import VocantError
from vocant.codecs.catalogue import codec_file
from vocant.codecs.stored import fingerprint
from vocant.conversion import convert
from vocant.loading import encoder_in
from vocant.weights.catalogue import BUILTIN_FILE
from vocant.weights.gguf import ModelFile

TOKENS = np.arange(100, 160)
CODES = np.random.default_rng(0).integers(CODEBOOK, size=60)


def test_every_tensor_is_that_of_llama_cpp_s_converter(release, tmp_path):
    ours, theirs = map(ModelFile, [release.file, release.converted_by_llama_cpp(tmp_path / "m")])
    assert ours.tensors.keys() == theirs.tensors.keys()
    for name, tensor in theirs.tensors.items():
        np.testing.assert_allclose(ours.tensors[name].floats(), tensor.floats(), rtol=1e-5)


@pytest.mark.parametrize(("kind", "bound"), [("q8_0", 0.04), ("q5_0", 0.2), ("Q4_0", 0.4)])
def test_a_folder_and_a_gguf_file_are_quantised_alike(released, tmp_path, kind, bound):
    release = released("1.0-1b")
    exact = Runner(release.file).logits(TOKENS)
    for source in (release.folder, release.file):
        convert(source, path := tmp_path / f"from {source.name}.gguf", kind)
        types = {tensor.name: tensor.tensor_type.name for tensor in gguf.GGUFReader(path).tensors}
        assert types["blk.0.attn_output.weight"] == kind.upper()
        assert (types["token_embd.weight"], types["output_norm.weight"]) == ("Q8_0", "F32")
        assert error(llama_cpp_outputs(path, TOKENS), exact) < bound
        assert error(Runner(path).logits(TOKENS), exact) < bound
    with pytest.raises(VocantError, match="no smaller in Q8_0"):
        convert(path, tmp_path / "larger.gguf", "q8_0")


def test_shards_in_bfloat16_with_an_older_config(released, tmp_path):
    release = released("1.0-1b")
    network = type(release.network).from_pretrained(release.folder, dtype=torch.bfloat16)
    network.save_pretrained(tmp_path, max_shard_size="200KB")
    release.tokenizer.save_pretrained(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    config |= {
        "rope_scaling": (rope := config.pop("rope_parameters")),
        "rope_theta": rope.pop("rope_theta"),
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    convert(tmp_path, tmp_path / "m.gguf", "f16")
    assert len(list(tmp_path.glob("*.safetensors"))) > 2
    assert error(*(Runner(x).logits(TOKENS) for x in (tmp_path / "m.gguf", release.file))) < 0.02


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"hidden_size": 2_000_000}, r"contradicts its config\.json: token_embd"),
        ({"num_hidden_layers": 1}, "where nothing is expected"),
        ({"num_hidden_layers": 3}, "is missing"),
        ({"num_hidden_layers": 10**9}, "no usable num_hidden_layers"),
        ({"vocab_size": "many"}, "no usable vocab_size"),
        ({"model_type": "gpt2"}, "'gpt2' model"),
        ({"rope_parameters": {"rope_type": "yarn"}}, "sets rope_type"),
    ],
)
def test_a_folder_that_contradicts_itself(released, tmp_path, changes, cause):
    folder = shutil.copytree(released("0.2").folder, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | changes))
    with pytest.raises(VocantError, match=cause):
        convert(folder, tmp_path / "m.gguf")
    assert list(tmp_path.iterdir()) == [folder]


def test_the_source_is_never_overwritten(released, tmp_path):
    release, config = released("0.2"), released("0.2").folder / "config.json"
    (link := tmp_path / "config.json").symlink_to(config)  # as in the hub's cache
    for source, target in [(release.file,) * 2, (release.folder, config), (tmp_path, link)]:
        with pytest.raises(VocantError, match="is the source"):
            convert(source, target)


@pytest.mark.parametrize("source", ["model.ckpt", ".", "decoder/decoder_model.pt"])
def test_wavtokenizer_whole_and_split(wavtokenizer, tmp_path, source):
    convert(wavtokenizer.folder / source, path := tmp_path / "w.gguf", "f16")
    wanted = wavtokenizer.decode(torch.tensor(CODES)[None, None]).audio_values.ravel().numpy()
    assert error(load_vocoder(path).decode(CODES), wanted) < 5e-3
    vectors = wavtokenizer.encoder_model.quantizer.codebook.embed[CODES].T[None]
    spectra = wavtokenizer.head.linear(wavtokenizer.backbone(vectors, torch.tensor([0])))
    assert error(llama_cpp_outputs(path, CODES, embeddings=1282), spectra[0].numpy()) < 5e-3

    assert (tmp_path / "w.encoder.gguf").exists() == ("decoder" not in source)
    if "decoder" not in source:
        codes = wavtokenizer.encode(torch.tensor(SOUND)[None, None]).audio_codes.ravel().numpy()
        assert np.mean(encoder_in(codec_file(str(path))).encode(SOUND)[:, 0] == codes) > 0.97


def test_llama_cpp_runs_a_quantised_wavtokenizer(wavtokenizer, tmp_path):
    convert(wavtokenizer.file, tmp_path / "w.gguf", "q5_0")
    small, full = (
        llama_cpp_outputs(x, CODES, 1282) for x in (tmp_path / "w.gguf", wavtokenizer.file)
    )
    assert 0 < error(small, full) < 0.1
    assert (tmp_path / "w.encoder.gguf").exists()


def test_a_codec_that_lacks_a_layer_leaves_no_file(wavtokenizer, tmp_path):
    weights = torch.load(wavtokenizer.folder / "model.ckpt")["state_dict"]
    del weights["feature_extractor.encodec.encoder.model.13.lstm.bias_hh_l1"]
    torch.save(weights, source := tmp_path / "w.ckpt")
    with pytest.raises(VocantError, match=r"w\.ckpt has no tensor"):
        convert(source, tmp_path / "w.gguf")
    assert list(tmp_path.iterdir()) == [source]


def test_a_smaller_vall_e_keeps_its_codes_and_voices(builtin, tmp_path):
    convert(BUILTIN_FILE, path := tmp_path / "small.gguf", "q5_0")
    assert path.stat().st_size < 0.85 * BUILTIN_FILE.stat().st_size
    assert fingerprint(ModelFile(path)) == fingerprint(ModelFile(BUILTIN_FILE))
    lengths = (len(tts.say("Hello there.", seed=0).samples) for tts in (vocant.load(path), builtin))
    assert next(lengths) == pytest.approx(next(lengths), rel=0.3)
