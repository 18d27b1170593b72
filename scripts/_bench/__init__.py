"""The measurements of `benchmark.py`. Each gives samples by contender, one for each round."""

Samples = dict[str, list[float]]
