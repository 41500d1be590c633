// As much of OpenCL C as the generator uses, for g++. It includes no standard header, so it compiles quickly.
#pragma once

#include "services.h"

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;
using size_t = ulong;

namespace oracle {

using Wide = __int128;

template <class T>
constexpr int bits = 8 * sizeof(T);
template <class T>
constexpr bool isSigned = T(-1) < 0;
template <class T>
constexpr T least = isSigned<T> ? T(1UL << (bits<T> - 1)) : 0;
template <class T>
constexpr T most = T(~least<T>);

template <class T>
ulong zeroExtend(T x) {
    return ulong(x) & (~0UL >> (64 - bits<T>));
}

template <class T>
T saturate(Wide x) {
    return x < least<T> ? least<T> : x > most<T> ? most<T> : T(x);
}

template <class T>
T fold(OracleScope scope, OracleForm form, OracleFold operation, T x) {
    const T identity = operation == FoldMin ? most<T> : operation == FoldMax ? least<T> : 0;
    if (isSigned<T> && (operation == FoldMin || operation == FoldMax))
        operation = operation == FoldMin ? FoldSignedMin : FoldSignedMax;
    return T(oracleMeet(scope, form, operation, ulong(x), ulong(identity)));
}

template <class T>
T pick(OracleScope scope, T x, ulong source) {
    return T(oracleMeet(scope, FormPick, FoldAdd, ulong(x), source));
}

template <class T>
T replace(T *word, T value) {
    const T old = *word;
    *word = value;
    return old;
}

/// The translation to C++ declares one at the start of each function.
struct Call {
    Call() { oracleEnterFunction(); }
    ~Call() { oracleLeaveFunction(); }
};

/// The translation declares one at the start of each loop body that holds a non-uniform operation.
struct Round {
    uint lastLine;
    ~Round() { oracleEndRound(lastLine); }
};

/// The elements are unsigned wherever the generator computes with them.
template <class T, int N>
struct Vector {
    T elements[N];

    template <class... Values>
    static Vector of(Values... values) {
        const T given[] = {T(values)...};
        Vector vector;
        for (int i = 0; i < N; ++i)
            vector[i] = given[i % sizeof...(values)];
        return vector;
    }

    T &operator[](long i) { return elements[i]; }
    T operator[](long i) const { return elements[i]; }

    /// Each hexadecimal digit chooses an element.
    Vector swizzle(ulong digits) const {
        Vector vector;
        for (int i = N; i-- > 0; digits >>= 4)
            vector[i] = elements[digits & 15];
        return vector;
    }

#define ELEMENTWISE(name, formula)                                                                           \
    friend Vector name(Vector left, Vector right) {                                                          \
        for (int i = 0; i < N; ++i) {                                                                        \
            const ulong x = left[i], y = right[i];                                                           \
            left[i] = T(formula);                                                                            \
        }                                                                                                    \
        return left;                                                                                         \
    }
    ELEMENTWISE(operator+, x + y)
    ELEMENTWISE(operator-, x - y)
    ELEMENTWISE(operator*, (x * y))
    ELEMENTWISE(operator^, x ^ y)
    ELEMENTWISE(min, x < y ? x : y)
    ELEMENTWISE(max, x < y ? y : x)
};

} // namespace oracle

#define VECTORS(N)                                                                                           \
    using char##N = oracle::Vector<char, N>;                                                                 \
    using uchar##N = oracle::Vector<uchar, N>;                                                               \
    using short##N = oracle::Vector<short, N>;                                                               \
    using ushort##N = oracle::Vector<ushort, N>;                                                             \
    using int##N = oracle::Vector<int, N>;                                                                   \
    using uint##N = oracle::Vector<uint, N>;                                                                 \
    using long##N = oracle::Vector<long, N>;                                                                 \
    using ulong##N = oracle::Vector<ulong, N>;                                                               \
    template <class T>                                                                                       \
    oracle::Vector<T, N> vload##N(size_t offset, const T *from) {                                            \
        oracle::Vector<T, N> vector;                                                                         \
        __builtin_memcpy(&vector, from + offset * N, sizeof vector);                                         \
        return vector;                                                                                       \
    }                                                                                                        \
    template <class T>                                                                                       \
    void vstore##N(oracle::Vector<T, N> vector, size_t offset, T *to) {                                      \
        __builtin_memcpy(to + offset * N, &vector, sizeof vector);                                           \
    }
VECTORS(2)
VECTORS(3)
VECTORS(4)
VECTORS(8)
VECTORS(16)

#define GENERIC(name, parameters, formula)                                                                   \
    template <class T>                                                                                       \
    T name parameters {                                                                                      \
        return T(formula);                                                                                   \
    }

GENERIC(min, (T x, T y), x < y ? x : y)
GENERIC(max, (T x, T y), x < y ? y : x)
GENERIC(clamp, (T x, T low, T high), min(max(x, low), high))
GENERIC(popcount, (T x), __builtin_popcountl(oracle::zeroExtend(x)))
GENERIC(clz, (T x), x == 0 ? oracle::bits<T> : __builtin_clzl(oracle::zeroExtend(x)) - (64 - oracle::bits<T>))
GENERIC(mul_hi, (T x, T y), (unsigned __int128)x *(unsigned __int128)y >> oracle::bits<T>)
GENERIC(add_sat, (T x, T y), oracle::saturate<T>(oracle::Wide(x) + y))
GENERIC(sub_sat, (T x, T y), oracle::saturate<T>(oracle::Wide(x) - y))

template <class T>
T mad_sat(T x, T y, T z) {
    oracle::Wide result = 0;
    // Only a product of two ulongs is too large for 128 signed bits.
    if (__builtin_mul_overflow(x, y, &result) || __builtin_add_overflow(result, z, &result))
        return oracle::most<T>;
    return oracle::saturate<T>(result);
}

template <class T>
T rotate(T x, T count) {
    const auto shifted = (unsigned __int128)oracle::zeroExtend(x) << (count & (oracle::bits<T> - 1));
    return T(shifted | shifted >> oracle::bits<T>);
}

#define ldexp(x, exponent) decltype(x)(__builtin_ldexp(x, exponent))
#define as_uint(x) __builtin_bit_cast(uint, x)
#define as_ulong(x) __builtin_bit_cast(ulong, x)

#define get_local_id(dimension) oracleQuery(QueryLocalId, dimension)
#define get_local_size(dimension) oracleQuery(QueryLocalSize, dimension)
#define get_group_id(dimension) oracleQuery(QueryGroupId, dimension)
#define get_num_groups(dimension) oracleQuery(QueryGroupCount, dimension)
#define get_global_id(dimension)                                                                             \
    (get_group_id(dimension) * get_local_size(dimension) + get_local_id(dimension))
#define get_global_size(dimension) (get_num_groups(dimension) * get_local_size(dimension))
#define get_local_linear_id() (get_local_id(1) * get_local_size(0) + get_local_id(0))
#define get_global_linear_id() (get_global_id(1) * get_global_size(0) + get_global_id(0))
#define get_sub_group_id() uint(oracleQuery(QuerySubGroupId, 0))
#define get_sub_group_local_id() uint(oracleQuery(QuerySubGroupLocalId, 0))
#define get_sub_group_size() uint(oracleQuery(QuerySubGroupSize, 0))

// Fibers are not preempted, so plain accesses are atomic.
using atomic_int = int;
using atomic_uint = uint;
enum {
    memory_order_relaxed,
    memory_order_acq_rel,
    memory_order_seq_cst,
    memory_scope_work_group,
    memory_scope_device
};

#define ATOMIC(name, formula)                                                                                \
    GENERIC(atomic_##name, (T * word, decltype(T()) x), oracle::replace<T>(word, formula))                   \
    GENERIC(atomic_fetch_##name, (T * word, T x), atomic_##name(word, x))                                    \
    GENERIC(atomic_fetch_##name##_explicit, (T * word, T x, int, int), atomic_##name(word, x))
ATOMIC(add, *word + x)
ATOMIC(sub, *word - x)
ATOMIC(min, min(*word, x))
ATOMIC(max, max(*word, x))
ATOMIC(and, (*word & x))
ATOMIC(or, *word | x)
ATOMIC(xor, *word ^ x)
GENERIC(atom_add, (T * word, T x), atomic_add(word, x))
GENERIC(atomic_inc, (T * word), (*word)++)
GENERIC(atomic_dec, (T * word), (*word)--)
GENERIC(atomic_load, (T * word), *word)
GENERIC(atomic_exchange, (T * word, T x), oracle::replace(word, x))
GENERIC(atomic_cmpxchg, (T * word, T expected, T x), oracle::replace(word, *word == expected ? x : *word))

inline bool atomic_compare_exchange_strong(uint *word, uint *expected, uint x) {
    const uint old = atomic_cmpxchg(word, *expected, x);
    return oracle::replace(expected, old) == old;
}
#define atomic_compare_exchange_weak atomic_compare_exchange_strong

#define FOLD(prefix, scope, name, operation)                                                                 \
    GENERIC(prefix##_reduce_##name, (T x), oracle::fold(scope, FormReduce, operation, x))                    \
    GENERIC(prefix##_scan_inclusive_##name, (T x), oracle::fold(scope, FormInclusive, operation, x))         \
    GENERIC(prefix##_scan_exclusive_##name, (T x), oracle::fold(scope, FormExclusive, operation, x))
#define COLLECTIVES(prefix, scope)                                                                           \
    FOLD(prefix, scope, add, FoldAdd)                                                                        \
    FOLD(prefix, scope, min, FoldMin)                                                                        \
    FOLD(prefix, scope, max, FoldMax)                                                                        \
    FOLD(prefix, scope, or, FoldOr)                                                                          \
    FOLD(prefix, scope, xor, FoldXor)                                                                        \
    inline int prefix##_any(int x) {                                                                         \
        return prefix##_reduce_or(x) != 0;                                                                   \
    }                                                                                                        \
    inline int prefix##_all(int x) {                                                                         \
        return !prefix##_any(!x);                                                                            \
    }
COLLECTIVES(work_group, ScopeGroup)
COLLECTIVES(sub_group, ScopeSubGroup)
COLLECTIVES(sub_group_non_uniform, ScopeActiveLanes)

GENERIC(work_group_broadcast, (T x, size_t column, size_t row = 0),
        oracle::pick(ScopeGroup, x, row *get_local_size(0) + column))
GENERIC(sub_group_broadcast, (T x, uint lane), oracle::pick(ScopeSubGroup, x, lane))
GENERIC(sub_group_shuffle, (T x, uint lane), oracle::pick(ScopeSubGroup, x, lane))
GENERIC(sub_group_shuffle_xor, (T x, uint mask), sub_group_shuffle(x, get_sub_group_local_id() ^ mask))
GENERIC(sub_group_shuffle_up, (T x, uint by), sub_group_shuffle(x, get_sub_group_local_id() - by))
GENERIC(sub_group_shuffle_down, (T x, uint by), sub_group_shuffle(x, get_sub_group_local_id() + by))
GENERIC(sub_group_broadcast_first, (T x), oracleMeet(ScopeActiveLanes, FormFirst, FoldAdd, x, 0))

inline uint4 sub_group_ballot(int x) {
    return uint4::of(sub_group_non_uniform_reduce_or(uint(x != 0) << get_sub_group_local_id()), 0, 0, 0);
}

#define sub_group_elect() (sub_group_non_uniform_scan_exclusive_add(1) == 0)
#define barrier(fence) work_group_reduce_add(0)
#define work_group_barrier(fence) work_group_reduce_add(0)
#define sub_group_barrier(fence) sub_group_reduce_add(0)

#define kernel extern "C"
#define global
#define local
#define private
#define constant const
#define intel_reqd_sub_group_size(size)
#define reqd_work_group_size(x, y, z)
