"""What Prometheus is told. No label holds anything that a client wrote."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

WAITS = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60)  # seconds


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.responses = Counter(
            "vocant_http_responses", "HTTP responses", ["route", "status"], registry=registry
        )
        self.speeches = Counter(
            "vocant_speeches", "Speeches, by how they ended", ["model", "outcome"],
            registry=registry,
        )  # fmt: skip
        self.audio = Counter("vocant_audio_seconds", "Speech made", ["model"], registry=registry)
        self.first_audio = Histogram(
            "vocant_first_audio_seconds", "Time to the first audio of a whole text", ["model"],
            buckets=WAITS, registry=registry,
        )  # fmt: skip
        self.underway = Gauge("vocant_requests_underway", "Places taken", registry=registry)
        self.turned_away = Counter(
            "vocant_requests_turned_away", "Requests that found no place", registry=registry
        )
