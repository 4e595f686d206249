"""The server's counts and latencies, for Prometheus."""

import collections
from itertools import chain

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector
from prometheus_client.exposition import generate_latest

from study.server.sources import Follower
from study.serving.ensemble import Manifest, Prediction

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    def __init__(self, follower: Follower) -> None:
        self._follower, self._registry = follower, CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self._posts = self._counter("posts", "Posts answered.")
        self._answers = self._counter("answers", "Posts that got each label.", "label")
        self._reviews = self._counter("reviews", "Posts sent to review.")
        self._reasons = self._counter("review_reasons", "Posts sent to review for each reason.", "reason")
        self._unfamiliar = self._counter("unfamiliar", "Posts that were unlike the training posts.")
        self._requests = self._counter("requests", "Requests by their reply's status.", "route", "status")
        self.log_failures = self._counter("log_failures", "Requests whose posts could not be logged.")
        self._seconds = Histogram(
            "study_request_seconds", "Time to reply.", ["route"], registry=self._registry, buckets=SECONDS
        )
        self._model = Info("study_model", "The version that is served.", registry=self._registry)
        stale = Gauge("study_model_stale", "1 while the alias can't be followed.", registry=self._registry)
        stale.set_function(lambda: bool(follower.fault))

    def _counter(self, name: str, about: str, *labels: str) -> Counter:
        return Counter(f"study_{name}", about, labels, registry=self._registry)

    def add_answers(self, manifest: Manifest, found: Prediction) -> None:
        self._posts.inc(len(found.answers))
        self._reviews.inc(int(found.review.sum()))
        self._unfamiliar.inc(int(found.unfamiliar.sum()))
        counts = manifest.target.indicators(found.answers).sum(0)
        for at in counts.nonzero()[0]:
            self._answers.labels(manifest.labels[at]).inc(int(counts[at]))
        for reason, count in collections.Counter(chain(*found.reasons)).items():
            self._reasons.labels(reason).inc(count)

    def add_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def exposition(self) -> bytes:
        model = self._follower.model
        self._model.info({"version": model.version})
        for label in model.ensemble.manifest.labels:  # one that has not been given yet counts 0
            self._answers.labels(label)
        return generate_latest(self._registry)
