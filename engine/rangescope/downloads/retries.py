"""How long we wait for a service, and how often we ask again."""

from dataclasses import dataclass

import requests
from requests.adapters import HTTPAdapter
from urllib3.util.retry import Retry

_BUSY = (429, 500, 502, 503, 504)
_GONE = (404, 410)
_LONGEST_PAUSE_SECONDS = 30


@dataclass(frozen=True)
class RetryPolicy:
    timeout_seconds: float = 60
    first_pause_seconds: float = 0.8  # each pause is twice the last, unless the service says how long to wait
    when_busy: int = 10
    when_silent: int = 2

    def retry(self) -> Retry:
        return Retry(
            total=None,
            connect=self.when_silent,
            read=self.when_silent,
            other=0,
            status=self.when_busy,
            status_forcelist=_BUSY,
            allowed_methods=None,  # a search is a POST, and is safe to repeat
            backoff_factor=self.first_pause_seconds,
            backoff_max=_LONGEST_PAUSE_SECONDS,
            raise_on_status=False,
        )

    def session(self) -> requests.Session:
        session = requests.Session()
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=self.retry()))
        return session

    def gdal_options(self) -> dict[str, str]:
        """The same for rasters, which GDAL fetches itself. Its pauses have no ceiling, so it tries less often."""
        return {
            "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
            "GDAL_HTTP_MAX_RETRY": str(self.when_busy // 2),
            "GDAL_HTTP_RETRY_DELAY": str(self.first_pause_seconds),
            "GDAL_HTTP_TIMEOUT": str(max(1, round(self.timeout_seconds))),
        }

    def is_gone(self, url: str) -> bool:
        """Whether a file that could not be read is missing for good, and not just out of reach for now."""
        try:
            return requests.head(url, timeout=self.timeout_seconds, allow_redirects=True).status_code in _GONE
        except requests.RequestException:
            return False


DEFAULT_RETRIES = RetryPolicy()
