"""Turn codes into samples. Each decoder starts from the sum of a frame's codebook rows."""

from abc import ABC, abstractmethod

import numpy as np

from vocant.audio.phase import griffin_lim
from vocant.audio.source_filter import SourceFilter
from vocant.audio.spectra import Floats, Framing, rotations
from vocant.backends import Array, Engine
from vocant.codecs import Frames
from vocant.codecs.stored import PREFIX, CodecShape, bands_of
from vocant.networks import dac, seanet
from vocant.networks.memory import Memory
from vocant.networks.stored import dac_shape, seanet_shape, vocos_shape
from vocant.networks.vocos import Vocos
from vocant.weights.gguf import ModelFile

WAVTOKENIZER = "wavtokenizer-dec"  # llama.cpp's name for the architecture
DAC_WINDOW = 75  # frames at a time: each takes about a megabyte, and each window some spare rows
QUIETEST_BIN = 0.003  # added before the logarithm: a noise floor near -76 dBFS
LOUDEST_BIN = 100


def open_decoder(file: ModelFile, engine: Engine) -> SummingDecoder:
    if file.architecture == WAVTOKENIZER:
        return _Polar(
            file, engine, wavtokenizer_shape(file.tensor("token_embd.weight").shape[0]), ""
        )
    shape = CodecShape.of(file)
    if not has_decoder(file):
        raise file.fault("holds a codec's encoder, but no decoder")
    kinds: dict[str, type[SummingDecoder]] = {
        "harmonic": _Harmonic, "spectral": _Spectral, "encodec": _Waveform, "dac": _Dac,
    }  # fmt: skip
    return kinds.get(shape.kind, _Polar)(file, engine, shape, PREFIX)


def wavtokenizer_shape(size: int) -> CodecShape:
    return CodecShape("wavtokenizer", 24_000, 1280, 320, stack=1, levels=1, size=size)


def polar_samples(frames: Floats, framing: Framing) -> Floats:
    """frames: each one's log magnitudes, and then its phases."""
    logs, phases = np.split(frames, 2, 1)
    magnitudes = np.exp(np.minimum(logs, np.float32(np.log(LOUDEST_BIN))))
    return framing.synthesise(magnitudes * rotations(phases))


def has_decoder(file: ModelFile) -> bool:
    trained = any(f"{PREFIX}{name}.weight" in file.tensors for name in ("output", "decoder.0"))
    return trained or CodecShape.of(file).kind == "harmonic"


class SummingDecoder(ABC):
    reach: int | None = None

    def __init__(self, file: ModelFile, engine: Engine, shape: CodecShape, prefix: str) -> None:
        self.shape, self._engine = shape, engine
        vector = file.tensor(f"{prefix}token_embd.weight").shape[-1]
        self._codebooks = engine.embedding(f"{prefix}token_embd", shape.levels * shape.size, vector)

    def decode(
        self, codes: Frames, wanted: slice = slice(None), memory: Memory | None = None
    ) -> Floats:
        table = np.reshape(codes, (len(codes), -1))
        start, stop, _ = wanted.indices(len(table))
        # Spectra overlap, so the samples of one frame depend on its neighbours too.
        frame = self.shape.frame
        margin = 0 if self.reach else self.shape.fft_size // frame // 2
        first, last = max(0, start - margin), min(len(table), stop + margin)
        rows = self._engine.array(table + self.shape.size * np.arange(table.shape[1]))
        samples = self._sound(self._codebooks(rows), slice(first, last), memory)
        return samples[(start - first) * frame : (stop - first) * frame]

    def sound(self, vectors: Floats) -> Floats:
        """Of (frames, vector), which need not be sums of codebook rows."""
        return self._sound(self._engine.array(vectors), slice(0, len(vectors)), None)

    @abstractmethod
    def _sound(self, vectors: Array, wanted: slice, memory: Memory | None) -> Floats: ...


class _Polar(SummingDecoder):
    """WavTokenizer's and Vocos's, which predict each frame's magnitudes and phases."""

    def __init__(self, file: ModelFile, engine: Engine, shape: CodecShape, prefix: str) -> None:
        super().__init__(file, engine, shape, prefix)
        network = vocos_shape(file, prefix)
        if network.outputs != 2 * shape.framing.bins or network.width % network.groups:
            raise file.fault("is not the WavTokenizer of 75 codes a second")
        self._network, self._framing = Vocos(engine, network, prefix), shape.framing

    def _sound(self, vectors: Array, wanted: slice, memory: Memory | None) -> Floats:
        frames = self._engine.numpy(self._network(vectors, wanted, memory))
        return polar_samples(frames, self._framing)


class _Harmonic(SummingDecoder):
    """Vocant's own for speech, which needs no network: its vectors drive a source and a filter."""

    def __init__(self, file: ModelFile, engine: Engine, shape: CodecShape, prefix: str) -> None:
        super().__init__(file, engine, shape, prefix)
        self._voice = SourceFilter(shape.sample_rate, shape.framing, bands_of(file))

    def _sound(self, vectors: Array, wanted: slice, memory: Memory | None) -> Floats:
        rows = self._engine.numpy(vectors).reshape(len(vectors) * self.shape.stack, -1)
        return self._voice.sound(rows).reshape(-1, self.shape.frame)[wanted].ravel()


class _Spectral(SummingDecoder):
    """Vocant's own for any sound: it predicts magnitudes, and Griffin-Lim finds their phases."""

    def __init__(self, file: ModelFile, engine: Engine, shape: CodecShape, prefix: str) -> None:
        super().__init__(file, engine, shape, prefix)
        network = vocos_shape(file, prefix)
        if network.outputs != shape.stack * shape.framing.bins:
            raise file.fault("has a codec whose frames do not fit its decoder")
        self._network, self._framing = Vocos(engine, network, prefix), shape.framing

    def _sound(self, vectors: Array, wanted: slice, memory: Memory | None) -> Floats:
        logs = self._engine.numpy(self._network(vectors, wanted, memory))
        logs = logs.reshape(-1, self._framing.bins)
        return griffin_lim(np.maximum(np.exp(logs) - QUIETEST_BIN, 0), self._framing)


class _Waveform(SummingDecoder):
    """EnCodec's own, which writes the samples themselves."""

    def __init__(self, file: ModelFile, engine: Engine, shape: CodecShape, prefix: str) -> None:
        super().__init__(file, engine, shape, prefix)
        network = seanet_shape(file, prefix, shape.frame, causal=True)
        self._network = seanet.decoder(engine, network, f"{prefix}decoder.")

    def _sound(self, vectors: Array, wanted: slice, memory: Memory | None) -> Floats:
        samples = self._engine.numpy(self._network(vectors))
        return samples.reshape(-1, self.shape.frame)[wanted].ravel()


class _Dac(SummingDecoder):
    """Nothing in it spans all time, so any frames come out exactly as they would in the whole."""

    def __init__(self, file: ModelFile, engine: Engine, shape: CodecShape, prefix: str) -> None:
        super().__init__(file, engine, shape, prefix)
        network = dac_shape(file, prefix, shape.frame)
        self._network = dac.Decoder(engine, network, f"{prefix}decoder.")
        self.reach = network.reaches[0]

    def _sound(self, vectors: Array, wanted: slice, memory: Memory | None) -> Floats:
        samples = np.zeros((wanted.stop - wanted.start) * self.shape.frame, np.float32)
        for start in range(wanted.start, wanted.stop, DAC_WINDOW):
            part = self._network(vectors, start, min(start + DAC_WINDOW, wanted.stop))
            place = samples[(start - wanted.start) * self.shape.frame :]
            place[: len(part)] = np.tanh(self._engine.numpy(part).ravel())
        return samples
