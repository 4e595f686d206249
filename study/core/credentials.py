"""Keeping the credentials in storage URLs out of everything that is logged or shown."""

import os
import re
from urllib.parse import unquote, urlsplit

VARIABLES = ("MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN")
SECRET = re.compile(r"(?<=://)[^/\s]+(?=@)|(?<=password=)[^&\s'\"]+")


def redact(text: str) -> str:
    return SECRET.sub("***", text)


def without_credentials(uri: str) -> str:
    """Return the URI without its user and password, which move to MLflow's environment variables."""
    parts = urlsplit(uri)
    if parts.scheme not in ("http", "https") or "@" not in parts.netloc:
        return uri
    os.environ["MLFLOW_TRACKING_USERNAME"] = unquote(parts.username or "")
    os.environ["MLFLOW_TRACKING_PASSWORD"] = unquote(parts.password or "")
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
