"""Enough of PyTorch to run the script of `explain`. It checks shapes, and each product advances a virtual clock."""
import time
from types import SimpleNamespace

float16, bfloat16, float32, int8, float8_e4m3fn = "fp16", "bf16", "fp32", "int8", "fp8"
backends = SimpleNamespace(cuda=SimpleNamespace(matmul=SimpleNamespace(allow_tf32=False)))
clock = SimpleNamespace(host=0.0, queued=0.0)
time.perf_counter = lambda: clock.host


def synchronize():
    clock.host, clock.queued = clock.host + clock.queued, 0.0


cuda = SimpleNamespace(synchronize=synchronize, set_device=int)


class Tensor:
    def __init__(self, shape, dtype, transposed=False, part=False):
        self.shape, self.dtype, self.transposed, self.part = shape, dtype, transposed, part

    def t(self):
        return Tensor(self.shape[::-1], self.dtype, not self.transposed)

    def to(self, dtype):
        return Tensor(self.shape, dtype, self.transposed)

    def new_empty(self, *shape):
        return Tensor(shape, self.dtype)

    def __getitem__(self, index):
        rows, columns = index if isinstance(index, tuple) else (index, slice(None))
        return Tensor((len(range(self.shape[0])[rows]), len(range(self.shape[1])[columns])),
                      self.dtype, self.transposed, True)

    def mul_(self, *_):
        return self

    round_ = clamp_ = mul_


def randn(*shape, device, dtype=float32):
    return Tensor(shape, dtype)


def matmul(x, w, out=None):
    """10 TFLOP/s, which gains 4 % in bf16, 10 % with w transposed, 20 % with x transposed, and 30 % in blocks."""
    assert x.dtype == w.dtype and x.shape[1] == w.shape[0]
    assert out is None or out.shape == (x.shape[0], w.shape[1])
    rate = 10e12 * (1 + 0.04 * (x.dtype == bfloat16) + 0.1 * w.transposed + 0.2 * x.transposed + 0.3 * x.part)
    clock.queued += 2 * x.shape[0] * x.shape[1] * w.shape[1] / rate


_int_mm = matmul
