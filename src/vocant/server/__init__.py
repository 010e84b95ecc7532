"""`vocant serve`: OpenAI's speech API, a WebSocket, Wyoming and a web page, in one process."""
