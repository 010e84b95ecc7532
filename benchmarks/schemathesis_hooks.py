"""For soak.py: have schemathesis's requests reach the model, and not take minutes there."""

import schemathesis

KNOWN = {"model": "tts-1", "voice": "alloy"}


@schemathesis.hook
def before_call(context: object, case: schemathesis.Case, kwargs: object) -> None:
    """What is empty, too long or of the wrong type is left as it is."""
    fields = case.body if isinstance(case.body, dict) else {}
    for name, value in fields.items():
        if name == "input" and isinstance(value, str) and len(value) <= 4_096:
            fields[name] = value[:30]  # the longest would be half an hour of digits
        if name in KNOWN and isinstance(value, str) and 0 < len(value) <= 200:
            fields[name] = KNOWN[name]
