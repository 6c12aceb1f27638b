# A growing block of memory for output whose size a kernel cannot know beforehand.
# It starts zeroed but for `limit`, and whoever made it frees `data`.

from libc.stdlib cimport realloc


cdef struct Buffer:
    char* data
    size_t used
    size_t capacity
    size_t limit


cdef inline void* extend(Buffer* buffer, size_t size) noexcept nogil:
    """Return `size` new bytes at the end, or NULL past the limit or out of memory."""
    cdef size_t wanted = buffer.used + size
    cdef size_t capacity
    cdef char* moved
    if wanted > buffer.capacity:
        if wanted > buffer.limit:
            return NULL
        capacity = min(wanted + wanted // 2 + 4096, buffer.limit)
        moved = <char*> realloc(buffer.data, capacity)
        if moved == NULL:
            return NULL
        buffer.data = moved
        buffer.capacity = capacity
    buffer.used = wanted
    return buffer.data + wanted - size
