"""The gradients of the operators, written in those operators, so that they have gradients too.

They follow Giles, "Collected matrix derivative results" (2008), and for complex matrices Wan and Zhang, "Automatic
differentiation for complex valued SVD" (2019). Each takes the inputs, the results, and the results' gradients.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor

from ._operators import LIBRARY

ops = torch.ops.gable
Gradient: TypeAlias = Tensor | None


def gradient_of(name: str, hold: Callable[..., object] = lambda *_: None) -> Callable[[Callable[..., Any]], None]:
    """A result that is not used has the gradient None. `formula` gives one for each tensor among the inputs,
    which come first, or a function for it that is called only if it is needed. What `hold` gives for the other
    inputs is kept alive until then.
    """

    def register(formula: Callable[..., Any]) -> None:
        def keep(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
            ctx.set_materialize_grads(False)
            ctx.tensors = sum(isinstance(each, Tensor) for each in inputs)
            ctx.options = inputs[ctx.tensors :]
            ctx.held = hold(*ctx.options)
            ctx.save_for_backward(*inputs[: ctx.tensors], *((output,) if isinstance(output, Tensor) else output))

        def backward(ctx: Any, *gradients: Gradient) -> Any:
            saved = ctx.saved_tensors
            inputs, results = saved[: ctx.tensors], saved[ctx.tensors :]
            if all(each is None for each in gradients):
                return (None,) * len(ctx.needs_input_grad)
            found = formula(*inputs, *ctx.options, *results, *gradients)
            parts = [
                (part() if callable(part) else part).sum_to_size(given.shape) if needed else None
                for part, given, needed in zip(
                    found if ctx.tensors > 1 else [found], inputs, ctx.needs_input_grad, strict=False
                )
            ]
            return *parts, *(None for _ in ctx.options)

        torch.library.register_autograd(f"gable::{name}", backward, setup_context=keep, lib=LIBRARY)

    return register


def product(first: Tensor, *others: Tensor) -> Tensor:
    for other in others:
        first = ops.matmul.default(first, other)
    return first


def quotient(numerator: Tensor, denominator: Tensor) -> Tensor:
    """0/0 is 0: equal values spoil only a gradient that tells their vectors apart."""
    return numerator / torch.where((denominator == 0) & (numerator == 0), 1, denominator)


def across(line: Tensor) -> Tensor:
    return line.unsqueeze(-2)


def skew(a: Tensor) -> Tensor:
    return a - a.mH


def off_diagonal(a: Tensor) -> Tensor:
    return a.tril(-1) + a.triu(1)


def hermitian_from_lower(a: Tensor) -> Tensor:
    return a.tril(-1) + a.tril(-1).mH + torch.diag_embed(a.diagonal(0, -2, -1).real)


@gradient_of("matmul")
def _(a: Tensor, b: Tensor, c: Tensor, dc: Tensor) -> Any:
    return lambda: product(dc, b.mH), lambda: product(a.mH, dc)


def eigh_gradient(a: Tensor, values: Tensor, v: Tensor, dvalues: Gradient, dv: Gradient) -> Tensor:
    if dv is None:
        return product(v * across(dvalues), v.mH)
    inner = quotient(off_diagonal(skew(product(v.mH, dv))), 2 * (across(values) - values.unsqueeze(-1)))
    return product(v, inner if dvalues is None else inner + torch.diag_embed(dvalues), v.mH)


def svd_gradient(
    a: Tensor, full: bool, u: Tensor, s: Tensor, vh: Tensor, du: Gradient, ds: Gradient, dvh: Gradient
) -> Tensor:
    least = s.shape[-1]
    u, vh = u[..., :least], vh[..., :least, :]
    if du is None and dvh is None:
        return product(u * across(ds), vh)
    du = torch.zeros_like(u) if du is None else du[..., :least]
    dvh = torch.zeros_like(vh) if dvh is None else dvh[..., :least, :]
    along_u, along_v, down = product(u.mH, du), product(vh, dvh.mH), s.unsqueeze(-1)
    turn_u, turn_v = skew(along_u), skew(along_v)
    inner = quotient(off_diagonal(turn_u + turn_v), 2 * (across(s) - down)) + quotient(
        turn_u - turn_v, 2 * (across(s) + down)
    )
    inner = inner if ds is None else inner + torch.diag_embed(ds)
    if a.shape[-2] > least:
        return product(product(u, inner) + quotient(du - product(u, along_u), across(s)), vh)
    right = product(inner, vh)
    return product(u, right + quotient(dvh - product(along_v.mH, vh), down) if a.shape[-1] > least else right)


def qr_gradient(a: Tensor, complete: bool, q: Tensor, r: Tensor, dq: Gradient, dr: Gradient) -> Tensor:
    rows, cols = a.shape[-2:]
    if complete and rows > cols:
        raise RuntimeError("qr: the complete Q of a tall matrix has no gradient")
    dq, dr = torch.zeros_like(q) if dq is None else dq, torch.zeros_like(r) if dr is None else dr
    if rows < cols:
        rest = dr[..., rows:]
        dq = dq + product(a[..., rows:], rest.mH)
        return torch.cat(
            [qr_gradient(a[..., :rows], False, q, r[..., :rows], dq, dr[..., :rows]), product(q, rest)], -1
        )
    inner = hermitian_from_lower(product(r, dr.mH) - product(dq.mH, q))
    return ops.solve_triangular.default(r, (dq + product(q, inner)).mH, True).mH


gradient_of("eigh")(eigh_gradient)
gradient_of("svd")(svd_gradient)
gradient_of("qr")(qr_gradient)
gradient_of("eigvalsh")(lambda a, values, dvalues: eigh_gradient(a, *[*ops.eigh.default(a), dvalues, None]))
gradient_of("svdvals")(lambda a, s, ds: svd_gradient(a, False, *[*ops.svd.default(a, False), None, ds, None]))
gradient_of("qr_r")(lambda a, r, dr: qr_gradient(a, False, *[*ops.qr.default(a, False), None, dr]))


@gradient_of("cholesky")
def _(a: Tensor, lower: Tensor, dlower: Tensor) -> Tensor:
    half = ops.solve_triangular.default(lower.mH, 0.5 * hermitian_from_lower(product(lower.mH, dlower)), True)
    return ops.solve_triangular.default(lower.mH, half.mH, True)


@gradient_of("solve")
def _(a: Tensor, b: Tensor, check: bool, x: Tensor, dx: Tensor) -> Any:
    db = ops.solve.default(a.mH, dx, False)
    return lambda: product(-db, x.mH), db


@gradient_of("solve_triangular")
def _(a: Tensor, b: Tensor, upper: bool, x: Tensor, dx: Tensor) -> Any:
    db = ops.solve_triangular.default(a.mH, dx, not upper)
    return lambda: (torch.triu if upper else torch.tril)(product(-db, x.mH)), db


@gradient_of("inv")
def _(a: Tensor, check: bool, x: Tensor, dx: Tensor) -> Tensor:
    return product(x.mH, -dx, x.mH)


@gradient_of("det")
def _(a: Tensor, det: Tensor, ddet: Tensor) -> Tensor:
    return ddet[..., None, None] * ops.cofactors.default(a)


@gradient_of("cofactors")
def _(a: Tensor, c: Tensor, dc: Tensor) -> Tensor:
    inverse = ops.inv.default(a, False).mH
    return (dc.conj() * c).sum((-2, -1), keepdim=True) * inverse - product(inverse, dc.mH, c)


@gradient_of("slogdet")
def _(a: Tensor, sign: Tensor, size: Tensor, dsign: Gradient, dsize: Gradient) -> Tensor:
    factor = torch.zeros_like(size) if dsize is None else dsize
    if dsign is not None and a.is_complex():
        factor = torch.complex(factor, (dsign * sign.conj()).imag)
    return factor[..., None, None] * ops.inv.default(a, False).mH


@gradient_of("lstsq")
def _(a: Tensor, b: Tensor, cutoff: float | None, x: Tensor, dx: Tensor) -> Any:
    """For a rank that stays the same (Golub and Pereyra, 1973)."""
    db = ops.lstsq.default(a.mH, dx, cutoff)

    def da() -> Tensor:
        by_residual = product(b - product(a, x), ops.lstsq.default(a, db, cutoff).mH)
        by_null_space = product(ops.lstsq.default(a.mH, x, cutoff), (dx - product(a.mH, db)).mH)
        return by_residual + by_null_space - product(db, x.mH)

    return da, db


@gradient_of("residuals")
def _(a: Tensor, b: Tensor, x: Tensor, sums: Tensor, dsums: Tensor) -> Any:
    scaled = 2 * across(dsums) * (product(a, x) - b)
    return lambda: product(scaled, x.mH), lambda: -scaled, lambda: product(a.mH, scaled)
