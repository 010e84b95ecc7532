import io
import pickle
import zipfile
from contextlib import suppress

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from vocant import VocantError
from vocant.weights.checkpoints import read_checkpoint

WHOLE = torch.arange(24.0).reshape(2, 3, 4)
TENSORS = {
    "whole": WHOLE,
    "turned": WHOLE.permute(2, 0, 1),
    "part": WHOLE[1, 1:],
    "half": WHOLE.half(),
    "brain": WHOLE.bfloat16(),
    "parameter": torch.nn.Parameter(torch.ones(3)),
}


def saved(path):
    if path.suffix == ".pt":
        torch.save({"state_dict": TENSORS | {"count": torch.tensor(3)}, "epoch": 1}, path)
    else:
        save_file({name: x.detach().contiguous().clone() for name, x in TENSORS.items()}, path)
    return path


@pytest.fixture(params=["m.pt", "m.safetensors"])
def path(tmp_path, request):
    return saved(tmp_path / request.param)


def with_index(path, index):
    """A copy of a PyTorch file with another pickle in it."""
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(data := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, index(old.read(name)) if name.endswith(".pkl") else old.read(name))
    return data.getvalue()


def test_reads_what_pytorch_and_safetensors_write(path):
    tensors = read_checkpoint(path)
    assert tensors.keys() == TENSORS.keys()
    for name, wanted in TENSORS.items():
        np.testing.assert_array_equal(tensors[name].floats(), wanted.detach().float())
    np.testing.assert_array_equal(tensors["whole"].read(slice(1, 2)).ravel(), WHOLE[1].ravel())


def test_a_checkpoint_that_would_run_code_is_refused(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    torch.save({"weight": Trap()}, path := tmp_path / "m.pt")
    with pytest.raises(VocantError, match="more than tensors"):
        read_checkpoint(path)
    assert not (tmp_path / "sprung").exists()


def test_a_file_cut_anywhere_is_refused(path, tmp_path):
    whole = path.read_bytes()
    for length in range(0, len(whole) - 22, 7):  # a zip file's last 22 bytes hold no contents
        (cut := tmp_path / f"{length}{path.suffix}").write_bytes(whole[:length])
        with pytest.raises(VocantError, match="truncated or damaged"):
            read_checkpoint(cut)


def test_damage_raises_nothing_but_our_own_error(path, tmp_path):
    rng, read = np.random.default_rng(0), 0

    def damaged(data):
        at = rng.integers(len(data))
        return data[:at] + rng.bytes(rng.integers(1, 4)) + data[at + rng.integers(4) :]

    for number in range(600):
        inside = number % 2 and path.suffix == ".pt"
        data = with_index(path, damaged) if inside else damaged(path.read_bytes())
        (copy := tmp_path / f"{number}{path.suffix}").write_bytes(data)
        with suppress(VocantError):
            sizes = [tensor.floats().size for tensor in read_checkpoint(copy).values()]
            assert sum(sizes) < len(data)
            read += 1
    assert 0 < read < 450


@pytest.mark.parametrize(
    "index",
    [
        pickle.EMPTY_DICT + pickle.LONG_BINPUT + b"\xff\xff\xff\x0f" + pickle.STOP,
        pickle.BINBYTES8 + (2**40).to_bytes(8, "little") + pickle.STOP,
        pickle.EMPTY_DICT + b"N0" * 5_000_001 + pickle.STOP,
    ],
    ids=["memo", "length", "size"],
)
def test_an_index_cannot_ask_for_memory(tmp_path, index):
    (path := tmp_path / "big.pt").write_bytes(with_index(saved(tmp_path / "m.pt"), lambda _: index))
    with pytest.raises(VocantError, match=r"damaged|over 10 MB"):
        read_checkpoint(path)


def test_a_few_weights_cannot_stand_for_many(tmp_path):
    torch.save({"a": torch.ones(1).expand(10**6, 10**6)}, tmp_path / "wide.pt")
    torch.save(dict.fromkeys("abcdefgh", torch.ones(10**4)), tmp_path / "many.pt")
    for name, cause in [("wide.pt", "damaged"), ("many.pt", "more weights than it holds")]:
        with pytest.raises(VocantError, match=cause):
            read_checkpoint(tmp_path / name)
