"""How much a client may ask for. docs/server.md states each of these."""

MOST_CHARACTERS = 4_096  # in a request, as at OpenAI
MOST_STREAMED = 50_000  # characters in one speech, over a WebSocket or Wyoming
MOST_BEAMS = 8  # each has a cache of its own
LARGEST_MESSAGE = 256 * 2**10  # bytes of a JSON body, a WebSocket message or a Wyoming event
LARGEST_RECORDING = 10 * 2**20  # bytes, as at OpenAI
MOST_CLONED_VOICES = 500  # of under a megabyte each
MOST_CONNECTIONS = 400  # on each of two ports, so within the usual 1,024 open files
PATIENCE = 120.0  # seconds, with a client that does not send what is due, or does not read
