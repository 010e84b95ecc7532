import socket

import openai
import pytest
from websockets.exceptions import InvalidStatus


def test_a_key_is_needed_for_all_but_health_and_the_pages(serve):
    running = serve(key="key")
    assert running.openai.models.list().data
    with pytest.raises(openai.AuthenticationError):
        running.openai.with_options(api_key="kez").models.list()
    assert running.speak().status_code == running.http.get("/metrics").status_code == 401
    assert running.http.post("/v1/audio/voices").status_code == 401
    assert running.http.delete("/v1/audio/voices/me").status_code == 401
    assert running.speak({"authorization": b"Bearer \xff"}).status_code == 401
    with pytest.raises(InvalidStatus, match="401"), running.socket():
        pass
    with running.socket(additional_headers={"Authorization": "Bearer key"}):
        pass
    assert {running.http.get(path).status_code for path in ("/", "/docs", "/health")} == {200}


@pytest.mark.parametrize("origin", ["https://example.com", "http://127.0.0.1:1", "null"])
def test_another_website_is_refused(served, origin):
    response = served.speak({"origin": origin})
    assert response.json()["error"]["code"] == "origin_not_allowed"
    assert "access-control-allow-origin" not in response.headers
    with pytest.raises(InvalidStatus, match="403"), served.socket(origin=origin):
        pass


def test_a_name_that_was_pointed_at_this_machine_is_refused(served):
    def status(host):
        headers = {"host": host, "origin": f"http://{host}"}
        return served.http.get("/v1/models", headers=headers).status_code

    assert [status(x) for x in ("example.com:8000", "localhost.example.com")] == [403, 403]
    assert [status(x) for x in ("localhost:8000", "[::1]:8000", "127.0.0.1")] == [200] * 3


def test_the_operator_can_allow_a_name_and_a_website(serve):
    running = serve(hosts=["Speech"], origins=[origin := "https://example.com"])
    asking = {"origin": origin, "access-control-request-method": "POST"}
    assert running.http.options("/v1/audio/speech", headers=asking).status_code == 200
    response = running.speak({"origin": origin, "host": "speech:8000"})
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (200, origin)


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 1000000000\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\nffffff\r\n" + b" " * (256 * 1024 + 1),
    ],
    ids=["announced", "chunked"],
)
def test_a_large_body_is_refused_before_it_has_all_come(served, rest):
    with socket.create_connection(("127.0.0.1", served.port), 120) as client:
        client.sendall(b"POST /v1/audio/speech HTTP/1.1\r\nHost: localhost\r\n" + rest)
        assert client.makefile("rb").readline().split()[1] == b"413"
