# MB §7.4–7.5 on the nine standard sets. Eight of them download on first use.
notebook: uci_point.py
grid:
  table: [boston, concrete, energy, kin8nm, naval, power, protein, wine, yacht]
fixed: {trials: 20, seed: 0}
