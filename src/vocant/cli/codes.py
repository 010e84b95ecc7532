"""`vocant encode` and `vocant decode`."""

from pathlib import Path

import click

from vocant.cli import options
from vocant.errors import VocantError

LONGEST = 14_400  # seconds; more codes would not be read back
CODECS = "builtin, dac, encodec, encodec-vocos, wavtokenizer, or a model or codec file"


@click.command()
@click.argument("recording", type=options.FILE)
@click.option("-o", "--output", type=options.FILE, default="codes.json", show_default=True)
@click.option("--codec", default="builtin", metavar="CODEC", help=f"{CODECS}.")
@options.levels
@options.threads
@options.device
def encode(
    recording: Path, output: Path, codec: str, levels: int | None,
    threads: int | None, device: str | None,
) -> None:  # fmt: skip
    """Turn a recording into a codec's codes, as JSON."""
    from vocant.audio.input import read_audio
    from vocant.codecs.catalogue import codec_file
    from vocant.codecs.files import StoredCodes
    from vocant.codecs.stored import fingerprint
    from vocant.loading import encoder_in

    options.check_targets([recording, codec], None, output)
    file = codec_file(codec, levels)
    encoder = encoder_in(file, threads, device)
    levels = encoder.shape.first(levels).levels
    frames = encoder.encode(read_audio(recording, encoder.shape.sample_rate, LONGEST))
    names = () if encoder.shape.kind == "wavtokenizer" else (codec, fingerprint(file))
    StoredCodes(frames[:, :levels].tolist(), *names).save(output)


@click.command()
@click.argument("codes_file", metavar="CODES", type=options.FILE)
@click.option(
    "--codec", "-mv", "--vocoder", "--model-vocoder", metavar="CODEC",
    help=f"{CODECS}. By default the one that the codes name, or else WavTokenizer.",
)  # fmt: skip
@options.output
@options.threads
@options.device
def decode(
    codes_file: Path, codec: str | None, output: Path, threads: int | None, device: str | None
) -> None:
    """Turn the codes in a JSON file into audio."""
    from vocant.codecs import catalogue, stored
    from vocant.codecs.files import read_codes
    from vocant.codecs.windows import decode_long
    from vocant.loading import decoder_in

    options.check_targets([codes_file, codec], output)
    codes = read_codes(codes_file)
    levels = len(codes.frames[0])
    if codec is None and (codes.codec or levels > 1):
        codec = (codes.codec or "").lower()
        if codec not in catalogue.NAMES:  # a file does not get to choose what else is opened
            raise VocantError(f"name the codec of {codes_file}: --codec {codes.codec or 'CODEC'}")
    file = catalogue.encodec_file(codec, levels) if codec else None
    file = file or catalogue.vocoder_file(codec)
    own = stored.fingerprint(file) if stored.CODEBOOKS in file.tensors else None
    if codes.fingerprint not in (None, own):
        earlier = "an earlier " * (codec == codes.codec)
        raise VocantError(f"{codes_file} holds the codes of another codec: {earlier}{codes.codec}")
    decoder = decoder_in(file, threads, device)
    shape = decoder.shape.first(levels)
    if not all(0 <= code < shape.size for frame in codes.frames for code in frame):
        raise VocantError(f"{codes_file} has codes outside the codebook's 0 to {shape.size - 1}")
    with options.audio_to(output, shape.sample_rate) as write:
        for samples in decode_long(decoder, codes.frames):
            write(samples)
