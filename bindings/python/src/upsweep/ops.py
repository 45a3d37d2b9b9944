"""The stock operators. Each takes its precision from the last part of its items."""

from ._op import Op

affine = Op("affine")
"""Items (a, b) are the steps h = a * h + b. A scan leaves h, from a start of 0, in b."""
logaddexp = Op("logaddexp")
"""log(exp(a) + exp(b)), without overflow."""
argmin = Op("argmin")
"""Items (int64 index, value). Keeps the earliest smallest value, or the first NaN."""
argmax = Op("argmax")
"""Items (int64 index, value). Keeps the earliest largest value, or the first NaN."""
welford = Op("welford")
"""Items (int64 count, mean, m2), where x enters as (1, x, 0). The variance is m2 / count."""
compensated_sum = Op("compensated_sum")
"""Items (sum, error), where x enters as (x, 0)."""

__all__ = ["affine", "argmax", "argmin", "compensated_sum", "logaddexp", "welford"]
