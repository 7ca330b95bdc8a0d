# MB §7.2–7.3 in full: 60 sizes, each with 3 teachers and 3 noise levels. The largest come first, to fill the cores.
notebook: grid_point.py
grid:
  d: [1000, 500, 100]
  psi2: [4, 2, 1, 0.5]
  psi1: [8, 4, 2, 1, 0.5]
fixed: {hidden: 100, trials: 20, test_points: 5000, seed: 0}
timeout: 20000
