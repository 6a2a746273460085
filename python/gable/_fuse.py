"""One pass over other libraries' arrays."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from ._core import call_fused

Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])


def one_pass(function: Function) -> Function:
    """`fuse` for Gable's own functions, whose parameters already take any array."""
    return cast(Function, fuse(function))


def fuse(function: Callable[..., Result]) -> Callable[..., Result]:
    """Makes the element-wise chains of a function one pass each, over anyone's arrays, computed when it returns.

    Arguments that are another library's dense arrays, alone or in tuples, reach the function as `Array`s over the same
    memory. While it runs, Gable may read any `Array` late, so it must write their memory only through Gable. Nothing
    that it made is still pending when it returns or raises. Calls nest, and concern only their own thread.
    """
    if not callable(function):
        raise TypeError(f"fuse: needs a function, not {type(function).__name__}")

    @wraps(function)
    def fused(*arguments: Any, **keywords: Any) -> Result:
        return call_fused(function, arguments, keywords)

    return fused
