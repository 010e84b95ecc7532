import pytest

from vocant.text.languages import LANGUAGES
from vocant.text.segments import spoken_form, written_form
from vocant.text.words import Reading, read_words


@pytest.fixture
def say():
    def say(text, language="en", **options):
        return written_form(
            spoken_form(read_words([text], Reading(language, LANGUAGES, **options)))
        )

    return say
