# How single data sets scatter around the limits, at the sizes that are too slow for the notebook.
notebook: scatter_point.py
grid:
  d: [1000, 500]
fixed: {trials: 40, seed: 0}
