"""The `vocant` command. Subcommands import what they need as they run, so help is instant."""

import logging
import os
import signal
import sys
from typing import NoReturn

import click

from vocant.cli.codes import decode, encode
from vocant.cli.models import convert, models, pack
from vocant.cli.narrate import narrate
from vocant.cli.normalize import normalize
from vocant.cli.process import process
from vocant.cli.say import say
from vocant.cli.serve import serve
from vocant.cli.training import evaluate, prepare, train
from vocant.cli.voices import clone, voices
from vocant.errors import VocantError


@click.group(
    commands=[
        *(say, narrate, serve, normalize, process, clone, voices, models, convert, pack),
        *(encode, decode, prepare, train, evaluate),
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="vocant")
def vocant() -> None:
    """Turn text into speech with codec language models."""


def main() -> NoReturn:
    # BLAS's threads would only start up and spin against Vocant's own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleared away
    logging.getLogger().addHandler(logging.NullHandler())  # a failure is one line: ours
    notices = _Notices()
    notices.setFormatter(logging.Formatter("vocant: %(message)s"))
    logging.getLogger("vocant").addHandler(notices)
    logging.getLogger("vocant").setLevel(logging.INFO)
    try:
        # On Windows click would expand "?" and "~" in the text as if it were a file's name.
        sys.exit(vocant.main(prog_name="vocant", standalone_mode=False, windows_expand_args=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("interrupted", 130)
    except (VocantError, OSError) as error:
        _fail(str(error), 1)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        """To whatever is standard error by then: a progress bar takes it over, to stay below."""
        print(self.format(record), file=sys.stderr, flush=True)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"vocant: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)
