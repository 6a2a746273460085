"""What NumPy's ufuncs, and so the operators of its arrays and scalars, do with an `Array`."""

from typing import Any

import numpy as np

from ._core import Array

# The Array's own method for each operator, with NumPy's or CuPy's operand on the left.
_REFLECTED = {
    np.add: "__radd__", np.subtract: "__rsub__", np.multiply: "__rmul__", np.divide: "__rtruediv__",
    np.floor_divide: "__rfloordiv__", np.remainder: "__rmod__", np.power: "__rpow__", np.matmul: "__rmatmul__",
    np.bitwise_and: "__rand__", np.bitwise_or: "__ror__", np.bitwise_xor: "__rxor__", np.less: "__gt__",
    np.less_equal: "__ge__", np.greater: "__lt__", np.greater_equal: "__le__", np.equal: "__eq__",
    np.not_equal: "__ne__",
}  # fmt: skip


def array_ufunc(_: Array, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
    """`ndarray + Array` is Gable's work. NumPy does the rest, such as `ndarray += Array`, and gives its own arrays."""
    if ufunc in _REFLECTED and method == "__call__" and not options and not isinstance(inputs[0], Array):
        return getattr(inputs[1], _REFLECTED[ufunc])(inputs[0])

    def on_host(operand: object, written: bool = False) -> object:
        return np.asarray(operand, copy=False if written else None) if isinstance(operand, Array) else operand

    outputs = options.get("out", ())
    options = {name: on_host(value) for name, value in options.items()}
    if outputs:
        options["out"] = tuple(on_host(output, True) for output in outputs)
    operands = [on_host(operand, method == "at" and place == 0) for place, operand in enumerate(inputs)]
    result = getattr(ufunc, method)(*operands, **options)
    return outputs[0] if len(outputs) == 1 else result
