"""Running notebooks: their parameters, their kernels, and the commands built on them."""
