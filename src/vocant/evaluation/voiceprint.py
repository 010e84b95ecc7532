"""Tell voices apart with Resemblyzer's speaker encoder (Resemble AI, Apache-2.0), trained by GE2E.

Its weights are published only inside its Python package, whose dependencies need a compiler. So the
package is downloaded as a file, and nothing but the tensors is read from it.
"""

import io
import zipfile

import numpy as np
import torch
from transformers import audio_utils

from vocant.audio.input import resampled
from vocant.audio.levels import PAUSE, levels
from vocant.audio.spectra import Floats
from vocant.files import cache_folder, downloaded

ADDRESS = (
    "https://files.pythonhosted.org/packages/d9/b5/d897d5de5b2123a1ad5d32e8e007d83f76582f5c32c60992"
    "577263bd7c7e/Resemblyzer-0.1.4-py3-none-any.whl"
)
CHECKSUM = "8f12eb2f1a9982d32e8db7856de754709b59c93a77bcf0ff536584b619a9dd1f"
RATE, WINDOW, HOP, BANDS, WIDTH, LAYERS = 16_000, 400, 160, 40, 256, 3
LEVEL = 10 ** (-30 / 20)
PART, STEP = 160, 80  # frames: it was trained on 1.6 seconds at a time
LONGEST_PAUSE = 20  # frames


class Voiceprinter(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = torch.nn.LSTM(BANDS, WIDTH, LAYERS, batch_first=True)
        self.linear = torch.nn.Linear(WIDTH, WIDTH)
        self._filters = audio_utils.mel_filter_bank(
            WINDOW // 2 + 1, BANDS, 0, RATE / 2, RATE, norm="slaney", mel_scale="slaney"
        )

    @classmethod
    def published(cls) -> Voiceprinter:
        path = cache_folder() / "judges" / "resemblyzer.zip"
        with zipfile.ZipFile(downloaded("the speaker encoder", ADDRESS, CHECKSUM, path)) as package:
            stored = io.BytesIO(package.read("resemblyzer/pretrained.pt"))
        weights, encoder = torch.load(stored, "cpu", weights_only=True)["model_state"], cls()
        encoder.load_state_dict({name: weights[name] for name in encoder.state_dict()})
        return encoder

    @torch.inference_mode()
    def forward(self, samples: Floats, rate: int) -> Floats:
        """Return a unit vector. The product of two is the similarity of their voices."""
        samples = np.pad(resampled(samples, rate, RATE), (0, WINDOW))
        loudness = levels(samples, HOP)
        near_sound = np.convolve(loudness >= PAUSE * loudness.max(), np.ones(LONGEST_PAUSE))
        kept = near_sound[LONGEST_PAUSE // 2 :][: len(loudness)] > 0
        samples = samples[: len(kept) * HOP][kept.repeat(HOP)]
        samples *= LEVEL / max(float(samples.std()), 1e-9)
        window = audio_utils.window_function(WINDOW)
        mels = audio_utils.spectrogram(
            samples, window, WINDOW, HOP, power=2, pad_mode="constant", mel_filters=self._filters
        )
        parts = torch.tensor(mels.T).float().unfold(0, min(PART, mels.shape[1]), STEP).mT
        prints = self.linear(self.lstm(parts)[1][0][-1]).relu()
        unit = torch.nn.functional.normalize
        return unit(unit(prints).mean(0), dim=0).numpy()
