# conda env create -f environment.yml && conda activate coldpost && coldpost reproduce
# The ranges are those of pyproject.toml, and a test keeps them so.
name: coldpost
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - beautifulsoup4>=4.12
  - distributed>=2025.1
  - filelock>=3.13
  - hypothesis>=6.100
  - ipykernel>=6.29
  - jinja2>=3.1
  - jupyter>=1.1
  - jupyter_client>=8.6
  - jupytext>=1.16
  - matplotlib>=3.9
  - mpmath>=1.3
  - mypy>=1.11
  - myst-nb>=1.2
  - nbformat>=5.10
  - nbval>=0.11
  - numpy>=2.0
  - pandas>=2.2
  - papermill>=2.6
  - pooch>=1.8
  - pytest>=8,<9
  - pytest-xdist>=3.6
  - python-calamine>=0.3
  - pyyaml>=6.0
  - pyzmq>=25
  - ruff>=0.9
  - scikit-learn>=1.6
  - scipy>=1.15
  - seaborn>=0.13
  - sphinx-book-theme>=1.1
  - tqdm>=4.66
  - pip
  - pip:
      - clevercsv>=0.8.2
      - playwright>=1.45
      - sphinx-mathjax-offline>=0.0.2
      - -e .
