# How do noise and sample size change the ratio of variance to error? Four short runs.
notebook: 02_overdispersion
grid:
  noise: [0.1, 1.0]
  psi2: [1.5, 3]
fixed: {d: 50, trials: 3, ridge: 1e-4}
