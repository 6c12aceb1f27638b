from libc.math cimport pow
from libc.stdint cimport int64_t

from meu._kernels.bandit_blocks cimport BanditArm, up_chance
from meu._kernels.cpu cimport avx2_void, uses_vectors


cdef inline int64_t sweep(
    const Retirement* problem, double sure, const int64_t* states, int64_t count, double* gains,
    double* times,
) noexcept nogil:
    cdef BanditArm arm = problem.arm
    cdef double d = problem.discount, forever = 1 / (1 - d), chance, weight
    cdef double drop = problem.drop * pow(d, problem.top - problem.depth)
    cdef double* value = problem.values
    cdef double* time = problem.times
    cdef int64_t visited = 0, i = 0
    cdef int n = problem.depth, s, up
    # The rule gives up below `begin`, and never does from `end` on.
    cdef int begin = 0, end = n + 1
    while begin < end:
        s = (begin + end) // 2
        if up_chance(&arm, n, s) > sure:
            end = s
        else:
            begin = s + 1

    while i < count:
        n -= 1
        while i < count and states[2 * i] == n:
            chance = up_chance(&arm, n, states[2 * i + 1])
            gains[i], times[i] = chance - sure, 1
            for up in range(2):
                s, weight = states[2 * i + 1] + up, d * (chance if up else 1 - chance)
                if s >= end:
                    gains[i] += weight * (up_chance(&arm, n + 1, s) - sure) * forever
                    times[i] += weight * forever
                elif s >= begin:
                    gains[i] += weight * value[s]
                    times[i] += weight * time[s]
            i += 1

        if end <= n + 1:
            value[end], time[end] = (up_chance(&arm, n + 1, end) - sure) * forever, forever
        if begin:
            begin -= 1
            value[begin] = time[begin] = 0
        end = min(end, n + 1)
        for s in range(begin, end):
            chance = up_chance(&arm, n, s)
            value[s] = chance - sure + d * (value[s] + chance * (value[s + 1] - value[s]))
            time[s] = 1 + d * (time[s] + chance * (time[s + 1] - time[s]))
        visited += end - begin + 20

        drop = max(drop * d, problem.drop)
        while begin < end and value[begin] <= 0:
            begin += 1
        while begin < end:
            chance = up_chance(&arm, n, end - 1)
            if chance < sure or value[end - 1] - (chance - sure) * forever > drop:
                break
            end -= 1
    return visited


cdef avx2_void sweep_avx2(
    const Retirement* problem, double sure, const int64_t* states, int64_t count, double* gains,
    double* times, int64_t* visited,
) noexcept nogil:
    visited[0] = sweep(problem, sure, states, count, gains, times)


cdef int64_t pull_against(
    const Retirement* problem, double sure, const int64_t* states, int64_t count, double* gains,
    double* times,
) noexcept nogil:
    cdef int64_t visited
    if not uses_vectors():
        return sweep(problem, sure, states, count, gains, times)
    sweep_avx2(problem, sure, states, count, gains, times, &visited)
    return visited
