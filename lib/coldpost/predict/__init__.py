"""From two files to predictions with intervals: what `coldpost predict` and the `your_data` notebook call."""

from coldpost.predict.data import Request
from coldpost.predict.fit import Forecast, forecast
from coldpost.predict.output import run, save

__all__ = ["Forecast", "Request", "forecast", "run", "save"]
