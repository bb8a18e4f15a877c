"""The GPU programs behind `tensor_cores`. Triton ships with PyTorch's CUDA build for Linux, and compiles them."""

import triton
import triton.language as tl


@triton.jit
def _gelu(x: tl.tensor) -> tl.tensor:
    return 0.5 * x * (1 + tl.erf(x * 0.7071067811865476))


@triton.jit(do_not_specialize=["rows"])
def layer_norm(
    x: tl.tensor, scale: tl.tensor, shift: tl.tensor, out: tl.tensor, rows: tl.tensor, epsilon: tl.tensor,
    WIDTH: tl.constexpr, PADDED: tl.constexpr, ROWS: tl.constexpr, GELU: tl.constexpr,
) -> None:  # fmt: skip
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.arange(0, PADDED)[None, :]
    inside = (row < rows) & (column < WIDTH)
    values = tl.load(x + row * WIDTH + column, inside, 0.0)
    values = tl.where(inside, values - tl.sum(values, 1, keep_dims=True) / WIDTH, 0.0)
    values *= tl.rsqrt(tl.sum(values * values, 1, keep_dims=True) / WIDTH + epsilon)
    values = values * tl.load(scale + column, column < WIDTH) + tl.load(shift + column, column < WIDTH)
    if GELU:
        values = _gelu(values)
    tl.store(out + row * WIDTH + column, values, inside)


@triton.jit(do_not_specialize=["rows"])
def linear(
    x: tl.tensor, halves: tl.tensor, bias: tl.tensor, added: tl.tensor, out: tl.tensor, rows: tl.tensor,
    INPUTS: tl.constexpr, OUTPUTS: tl.constexpr, TILE: tl.constexpr, DEPTH: tl.constexpr,
    EXACT: tl.constexpr, GELU: tl.constexpr, ADD: tl.constexpr,
) -> None:  # fmt: skip
    """`halves` holds each row of the weight as its high FP16 half, then its low one. With EXACT, the low ones are 0."""
    tiles = tl.cdiv(OUTPUTS, TILE)
    row = (tl.program_id(0) // tiles).to(tl.int64) * TILE + tl.arange(0, TILE)[:, None]
    column = tl.program_id(0) % tiles * TILE + tl.arange(0, TILE)[None, :]
    depth = tl.arange(0, DEPTH)
    inputs = x + tl.minimum(row, rows - 1) * INPUTS + depth[None, :]
    weights = halves + tl.minimum(column, OUTPUTS - 1) * 2 * INPUTS + depth[:, None]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, INPUTS, DEPTH):
        whole = tl.load(inputs + start)
        high_weights = tl.load(weights + start)
        high = whole.to(tl.float16)
        total = tl.dot((whole - high.to(tl.float32)).to(tl.float16), high_weights, total)
        if not EXACT:
            total = tl.dot(high, tl.load(weights + start + INPUTS), total)
        total = tl.dot(high, high_weights, total)
    total += tl.load(bias + column, column < OUTPUTS)
    inside = (row < rows) & (column < OUTPUTS)
    if GELU:
        total = _gelu(total)
    if ADD:
        total += tl.load(added + row * OUTPUTS + column, inside)
    tl.store(out + row * OUTPUTS + column, total, inside)


@triton.jit(do_not_specialize=["count"])
def channel_halves(x: tl.tensor, out: tl.tensor, count: tl.tensor, CHANNELS: tl.constexpr, BLOCK: tl.constexpr) -> None:
    """Each pixel's channels become their high halves, their low halves, and their high halves again."""
    index = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    whole = tl.load(x + index, index < count)
    high = whole.to(tl.float16).to(tl.float32)
    place = out + index + index // CHANNELS * 2 * CHANNELS
    tl.store(place, high, index < count)
    tl.store(place + CHANNELS, whole - high, index < count)
    tl.store(place + 2 * CHANNELS, high, index < count)


@triton.jit
def attention(
    qkv: tl.tensor, out: tl.tensor,
    TOKENS: tl.constexpr, PADDED: tl.constexpr, HEADS: tl.constexpr, DEPTH: tl.constexpr, SCALE: tl.constexpr,
) -> None:  # fmt: skip
    """One head of one short sequence."""
    token = tl.arange(0, PADDED)
    row = (tl.program_id(0) // HEADS).to(tl.int64) * TOKENS + token[:, None]
    inside = token[:, None] < TOKENS
    column = tl.program_id(0) % HEADS * DEPTH + tl.arange(0, DEPTH)[None, :]
    queries = qkv + row * 3 * HEADS * DEPTH + column
    query = tl.load(queries, inside, 0.0)
    key = tl.load(queries + HEADS * DEPTH, inside, 0.0)
    value = tl.load(queries + 2 * HEADS * DEPTH, inside, 0.0)
    scores = tl.where(token[None, :] < TOKENS, tl.dot(query, tl.trans(key), input_precision="tf32x3") * SCALE, -1e30)
    weights = tl.exp(scores - tl.max(scores, 1, keep_dims=True))
    attended = tl.dot(weights / tl.sum(weights, 1, keep_dims=True), value, input_precision="tf32x3")
    tl.store(out + row * HEADS * DEPTH + column, attended, inside)
