# How a long kernel reports progress and learns that it should give up.

cdef struct Watch:
    double credit  # work left before the next check, in rough nanoseconds
    double done    # the share of the job that is finished, set by the kernel
    bint stopped   # once set, the kernel returns at once and its results mean nothing
    void (*check)(Watch*) noexcept nogil
    void* owner


cdef inline bint spend(Watch* watch, double work) noexcept nogil:
    """Record work done, and say whether to give up."""
    watch.credit -= work
    if watch.credit < 0 and not watch.stopped:
        watch.check(watch)
    return watch.stopped
