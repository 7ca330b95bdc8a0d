"""Settings for property-based tests, a browser, and the slow, obvious posterior that checks the fast routes."""

import shutil

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright
from scipy.stats import norm

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


class Dense:
    """Textbook formulas for one target, with a fresh linear solve for each question. It uses nothing of coldpost."""

    @staticmethod
    def weights(Z, y, alpha):
        return np.linalg.solve(Z.T @ Z + alpha * np.eye(Z.shape[1]), Z.T @ y)

    def evidence_noise(self, Z, y, alpha):
        return alpha * y @ np.linalg.solve(Z @ Z.T + alpha * np.eye(len(Z)), y) / len(y)

    def predict(self, Z, y, Z_new, alpha, noise, temperature=1.0, tempering="likelihood"):
        """The mean and variance of a new observation."""
        ridge = alpha * temperature if tempering == "likelihood" else alpha
        if isinstance(noise, str):
            noise = self.evidence_noise(Z, y, {"evidence": alpha, "refit": ridge}[noise])
        leverage = np.sum(Z_new * np.linalg.solve(Z.T @ Z + ridge * np.eye(Z.shape[1]), Z_new.T).T, axis=1)
        variance = temperature * (1 + leverage) if tempering == "predictive" else 1 + temperature * leverage
        return Z_new @ self.weights(Z, y, ridge), noise * variance

    def cross_validate(self, Z, y, alpha, folds=5):
        errors = []
        for rows in np.array_split(np.arange(len(y)), folds):
            weights = self.weights(np.delete(Z, rows, axis=0), np.delete(y, rows), alpha)
            errors.append(np.mean((y[rows] - Z[rows] @ weights) ** 2))
        return np.mean(errors)

    @staticmethod
    def scores(mean, variance, y):
        half = 1.959963984540054 * np.sqrt(variance)
        return {
            "mse": np.mean((y - mean) ** 2),
            "variance": np.mean(variance),
            "coverage": np.mean((mean - half <= y) & (y <= mean + half)),
            "width": np.mean(2 * half),
            "nlpd": -np.mean(norm.logpdf(y, mean, np.sqrt(variance))),
        }


@pytest.fixture(scope="session")
def dense():
    return Dense()


def installed(*names):
    """The path of the first of these programs that is on the PATH. Without any, the test skips."""
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on the PATH")


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, downloads):
    if request.param == "firefox":
        options = {
            "executable_path": installed("firefox-esr", "firefox"),
            "channel": "moz-firefox",  # this drives an ordinary Firefox, over WebDriver BiDi
            "firefox_user_prefs": {"browser.sessionhistory.max_total_viewers": 0},  # Back loads a page again
        }
    else:
        quiet = ["background-networking", "component-update", "sync", "quic"]
        options = {
            "executable_path": installed("chromium", "chromium-browser", "google-chrome"),
            "args": [f"--disable-{name}" for name in quiet],
        }
    with sync_playwright() as playwright:
        yield playwright[request.param].launch(downloads_path=downloads / request.param, **options)
