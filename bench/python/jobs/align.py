"""The rotations that best align 2²⁰ pairs of 16 points in space."""

from typing import Any

import gable
import torch

TOLERANCE = 1e-4


def inputs() -> tuple[Any, ...]:
    p = torch.randn(2**20, 16, 3, device="cuda")
    axis = torch.nn.functional.normalize(torch.randn(2**20, 1, 3, device="cuda"), dim=2)
    turned = 0.6 * p + 0.8 * torch.linalg.cross(axis, p) + 0.4 * axis * (axis * p).sum(2, keepdim=True)
    return p, turned + 0.01 * torch.randn_like(p) + 1


@gable.fuse
def with_gable(p: Any, q: Any) -> Any:
    """Kabsch's method. Centring one set is enough."""
    u, _, vh, _ = gable.svd(q.mT @ (p - p.mean(1, keepdims=True)), check=False)
    vh[:, 2] *= gable.sign(gable.det(u) * gable.det(vh))[:, None]
    return u @ vh


def covariances(p: Any, q: Any) -> Any:
    return (q[..., None] * (p - p.mean(1, keepdim=True))[:, :, None]).sum(1)


def with_torch_svd(p: Any, q: Any) -> Any:
    u, _, vh = torch.linalg.svd(covariances(p, q))
    vh[:, 2] *= torch.linalg.det(u @ vh).sign()[:, None]
    return u @ vh


def horn_matrices(p: Any, q: Any) -> Any:
    xx, yx, zx, xy, yy, zy, xz, yz, zz = covariances(p, q).flatten(1).unbind(1)
    rows = [
        [xx + yy + zz, yz - zy, zx - xz, xy - yx], [yz - zy, xx - yy - zz, xy + yx, zx + xz],
        [zx - xz, xy + yx, yy - xx - zz, yz + zy], [xy - yx, zx + xz, yz + zy, zz - xx - yy],
    ]  # fmt: skip
    return torch.stack([each for row in rows for each in row], 1).view(-1, 4, 4)


def rotations(quaternions: Any) -> Any:
    w, x, y, z = quaternions.unbind(1)
    halves = [
        0.5 - y * y - z * z, x * y - w * z, x * z + w * y, x * y + w * z, 0.5 - x * x - z * z, y * z - w * x,
        x * z - w * y, y * z + w * x, 0.5 - x * x - y * y,
    ]  # fmt: skip
    return 2 * torch.stack(halves, 1).view(-1, 3, 3)


compiled_horn, compiled_rotations = (torch.compile(each, dynamic=False) for each in (horn_matrices, rotations))


def with_torch_quaternions(p: Any, q: Any) -> Any:
    """Horn's method, since PyTorch's eigh is far faster than its svd. It takes 256 KiB for each matrix."""
    parts = compiled_horn(p, q).split(2**15)
    return compiled_rotations(torch.cat([torch.linalg.eigh(part)[1][..., 3] for part in parts]))


PEERS = [with_torch_svd, with_torch_quaternions]


def error(result: Any, p: Any, q: Any) -> Any:
    return (result[::256].cpu() - with_torch_svd(p[::256].cpu().double(), q[::256].cpu().double())).abs().max()
