"""Time the language model alone, and the memory that it reads its weights from."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numba
import numpy as np

from vocant.backends.devices import open_engine
from vocant.decoding.grammar import Ask, Choices, Grammar
from vocant.decoding.scheduler import Sampled, Scheduler
from vocant.families.outetts.model import OuteTts
from vocant.networks.stored import transformer_shape
from vocant.networks.transformer import Transformer
from vocant.weights.gguf import ModelFile

CODES = range(151_672, 155_768)  # OuteTTS-0.2's


class LanguageModel:
    def __init__(self, path: Path, threads: int) -> None:
        file = ModelFile(path)
        with open_engine(file, threads) as engine:
            network = Transformer(engine, transformer_shape(file))
            self._codes = Choices(network, CODES)
        self._scheduler = Scheduler(engine, network)
        layers = sum(t.mapped.nbytes for name, t in file.tensors.items() if name.startswith("blk."))
        self.step_bytes = layers + file.tensor("token_embd.weight").mapped[: len(CODES)].nbytes

    def step_times(self, sequences: int, prompt: int, generated: int) -> Iterator[float]:
        """Sample so many codes after each prompt, and yield the seconds that each step took."""

        def grammar(rng: np.random.Generator) -> Grammar:
            tokens = feed = rng.choice(CODES, prompt).tolist()
            for _ in range(generated + 1):
                feed = [(yield Ask(np.array(feed)[:, None], self._codes, tokens))]
                tokens += feed

        rngs = np.random.default_rng(0).spawn(sequences)
        jobs = [
            self._scheduler.submit(Sampled(grammar(rng), OuteTts.sampling, rng)) for rng in rngs
        ]
        while not all(job.over for job in jobs):
            started = time.perf_counter()
            self._scheduler.step()
            yield time.perf_counter() - started


class Memory:
    def __init__(self, threads: int) -> None:
        numba.set_num_threads(threads)
        self._words = np.random.default_rng(0).integers(2**32, size=2**26)
        self._readers = {streams: _reader(streams) for streams in (1, 2, 4, 8)}

    def bandwidth(self) -> float:
        """Bytes a second in summing 512 MB, read as whichever number of streams is fastest."""
        times = []
        for streams, total in self._readers.items():
            started = time.perf_counter()
            total(self._words.reshape(64, streams, -1))
            times.append(time.perf_counter() - started)
        return self._words.nbytes / min(times)


def _reader(streams: int) -> Callable[[np.ndarray], int]:
    @numba.njit("i8(i8[:, :, ::1])", parallel=True)
    def total(parts: np.ndarray) -> int:
        result = 0
        for part in numba.prange(len(parts)):
            for at in range(parts.shape[2]):
                for stream in range(streams):
                    result += parts[part, stream, at]
        return result

    return total
