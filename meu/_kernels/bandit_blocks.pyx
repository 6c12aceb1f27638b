from libc.stdint cimport int64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

cdef enum:
    ALIGNMENT = 64

cdef double NO_VALUES[2 * ROW_PAD]
cdef Band NO_BAND = plain_band(ROW_PAD, 0, -1)


cdef void sort_axes(Axes* axes, const Arms* arms) noexcept nogil:
    cdef int i, k, arm, n
    for i in range(1, arms.count):
        arm, n, k = axes.arm[i], axes.n[i], i
        while k and (
            axes.n[k - 1] < n
            or (axes.n[k - 1] == n and arms.kind[axes.arm[k - 1]] > arms.kind[arm])
        ):
            axes.arm[k], axes.n[k] = axes.arm[k - 1], axes.n[k - 1]
            k -= 1
        axes.arm[k], axes.n[k] = arm, n


cdef Axes axes_of(const int* pulls, const Arms* arms) noexcept nogil:
    cdef Axes axes
    cdef int k
    memset(&axes, 0, sizeof(Axes))
    for k in range(arms.count):
        axes.arm[k], axes.n[k] = k, pulls[k]
    sort_axes(&axes, arms)
    return axes


cdef void shared_pulls(const Axes* axes, const Arms* arms, int* pulls) noexcept nogil:
    cdef int k, arm, taken = 0
    for k in range(arms.count):
        arm = 0
        while taken >> arm & 1 or arms.kind[arm] != arms.kind[axes.arm[k]]:
            arm += 1
        taken |= 1 << arm
        pulls[arm] = axes.n[k]


cdef size_t block_bytes(int64_t rows, int64_t values) noexcept nogil:
    return sizeof(Block) + rows * sizeof(Band) + ALIGNMENT + values * sizeof(double)


cdef void lay_out(Block* block, int64_t rows, int64_t plane) noexcept nogil:
    block.rows = <Band*> (block + 1)
    block.values = <double*> ((<size_t> (block.rows + rows) | (ALIGNMENT - 1)) + 1)
    block.plane = plane


cdef bint reserve(Block** block, size_t size) noexcept nogil:
    if block[0] == NULL or block[0].bytes < size:
        free(block[0])
        size += size // 8
        block[0] = <Block*> malloc(size)
        if block[0] == NULL:
            return False
        block[0].bytes = size
    return True


cdef int64_t set_strides(View* view, const Axes* own, const Axes* axes, int parts) noexcept nogil:
    """Returns the number of rows."""
    cdef int64_t stride = 1
    cdef int i, k
    for i in range(parts - 1, 0, -1):
        for k in range(parts):
            if axes.arm[k] == own.arm[i]:
                view.stride[k] = stride
        stride *= own.n[i] + 1
    return stride


cdef bint turn(
    View* view, const Block* block, int plane, const Axes* own, const Axes* axes, int parts,
    Block** scratch,
) noexcept nogil:
    cdef Axes turned = axes[0]
    cdef int axis_of[MOST_ARMS]  # for each of the block's own axes
    cdef int ups[MOST_ARMS]
    cdef int i, k, s, column = 0
    for i in range(parts):
        ups[i] = 0
        for k in range(parts):
            if axes.arm[k] == own.arm[i]:
                axis_of[i], turned.n[k] = k, own.n[i]
    cdef int64_t rows = set_strides(view, &turned, axes, parts), row, start
    cdef int64_t width = ((turned.n[0] + 4) & ~3) + ROW_PAD, size = 2 * ROW_PAD + rows * width
    if not reserve(scratch, block_bytes(rows, size)):
        return False
    cdef Block* copy = scratch[0]
    lay_out(copy, rows, size)
    memset(copy.values, 0, size * sizeof(double))
    for row in range(rows):
        copy.rows[row] = plain_band(2 * ROW_PAD + row * width, 0, -1)

    cdef const double* values = block.values + plane * block.plane
    cdef int64_t step = view.stride[axis_of[0]]
    cdef Band band
    cdef Band* target
    for row in range(row_count(own, parts)):
        band, start = block.rows[row], 0
        for i in range(1, parts):
            if axis_of[i]:
                start += ups[i] * view.stride[axis_of[i]]
            else:
                column = ups[i]
        for s in range(band.first, band.last + 1):
            target = copy.rows + start + s * step
            copy.values[target.origin + column] = values[band.origin + s]
            if target.last < 0:
                target.first = column
            target.last = column  # since rows come in order, so do the columns of any one target
        next_row(ups, own, parts)
    view.rows, view.values = copy.rows, copy.values
    return True


cdef bint view_of(
    View* view, const Block* block, int plane, const Axes* own, const Axes* axes, int parts,
    Block** scratch,
) noexcept nogil:
    memset(view, 0, sizeof(View))
    if block == NULL:
        view.rows, view.values = &NO_BAND, NO_VALUES
    elif own.arm[0] == axes.arm[0]:
        view.rows, view.values = block.rows, block.values + plane * block.plane
        set_strides(view, own, axes, parts)
    else:
        return turn(view, block, plane, own, axes, parts, scratch)
    return True
