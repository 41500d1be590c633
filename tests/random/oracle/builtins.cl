// OpenCL's built-in functions under their mangled names, for bitcode of clang's or the translator's that runs in the
// oracle. Expected results never come from here.

#include "services.h"

#define BUILTIN __attribute__((overloadable))
#define NARROW(F) F(char, uchar, 8) F(uchar, uchar, 8) F(short, ushort, 16) F(ushort, ushort, 16)
#define WIDE(F) F(int, uint, 32) F(uint, uint, 32) F(long, ulong, 64) F(ulong, ulong, 64)
#define IS_SIGNED(T) ((T)-1 < 0)
#define LEAST(T, bits) ((T)(IS_SIGNED(T) ? 1ul << (bits - 1) : 0))
#define MOST(T, bits) ((T)~LEAST(T, bits))

BUILTIN size_t get_local_id(uint d) { return oracleQuery(QueryLocalId, d); }
BUILTIN size_t get_local_size(uint d) { return oracleQuery(QueryLocalSize, d); }
BUILTIN size_t get_group_id(uint d) { return oracleQuery(QueryGroupId, d); }
BUILTIN size_t get_num_groups(uint d) { return oracleQuery(QueryGroupCount, d); }
BUILTIN size_t get_global_id(uint d) { return get_group_id(d) * get_local_size(d) + get_local_id(d); }
BUILTIN size_t get_global_size(uint d) { return get_num_groups(d) * get_local_size(d); }
BUILTIN size_t get_local_linear_id(void) { return get_local_id(1) * get_local_size(0) + get_local_id(0); }
BUILTIN size_t get_global_linear_id(void) { return get_global_id(1) * get_global_size(0) + get_global_id(0); }
BUILTIN uint get_sub_group_id(void) { return oracleQuery(QuerySubGroupId, 0); }
BUILTIN uint get_sub_group_local_id(void) { return oracleQuery(QuerySubGroupLocalId, 0); }
BUILTIN uint get_sub_group_size(void) { return oracleQuery(QuerySubGroupSize, 0); }

typedef _BitInt(128) Wide;
#define SATURATED(T, bits, x) ((x) < LEAST(T, bits) ? LEAST(T, bits) : (x) > MOST(T, bits) ? MOST(T, bits) : (T)(x))
#define INTEGERS(T, U, bits) \
    BUILTIN T min(T x, T y) { return x < y ? x : y; } \
    BUILTIN T max(T x, T y) { return x < y ? y : x; } \
    BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); } \
    BUILTIN T popcount(T x) { return __builtin_popcountl((U)x); } \
    BUILTIN T clz(T x) { return x == 0 ? bits : __builtin_clzl((U)x) - (64 - bits); } \
    BUILTIN T mul_hi(T x, T y) { return (unsigned _BitInt(128))x * (unsigned _BitInt(128))y >> bits; } \
    BUILTIN T rotate(T x, T count) { return __builtin_rotateleft##bits(x, count); } \
    BUILTIN T add_sat(T x, T y) { return SATURATED(T, bits, (Wide)x + y); } \
    BUILTIN T sub_sat(T x, T y) { return SATURATED(T, bits, (Wide)x - y); } \
    BUILTIN T mad_sat(T x, T y, T z) { \
        return !IS_SIGNED(T) && mul_hi(x, y) != 0 ? MOST(T, bits) : SATURATED(T, bits, (Wide)x * y + z); \
    }
NARROW(INTEGERS)
WIDE(INTEGERS)

double scalbn_of_libc(double, int) __asm__("scalbn");
BUILTIN float ldexp(float x, int exponent) { return scalbn_of_libc(x, exponent); }
BUILTIN double ldexp(double x, int exponent) { return scalbn_of_libc(x, exponent); }
BUILTIN float mad(float x, float y, float z) { return x * y + z; }
BUILTIN double mad(double x, double y, double z) { return x * y + z; }

#define EACH(T, N, formula) { T##N r; for (int i = 0; i < N; i++) r[i] = formula; return r; }
#define VECTOR_MEMORY(T, N, space) \
    BUILTIN T##N vload##N(size_t at, const space T *from) EACH(T, N, from[at * N + i]) \
    BUILTIN void vstore##N(T##N x, size_t at, space T *to) { for (int i = 0; i < N; i++) to[at * N + i] = x[i]; }
#define CONVERT(T, N, From) BUILTIN T##N convert_##T##N(From##N x) { return __builtin_convertvector(x, T##N); }
#define VECTOR(T, N) \
    CONVERT(T, N, char) CONVERT(T, N, uchar) CONVERT(T, N, short) CONVERT(T, N, ushort) \
    CONVERT(T, N, int) CONVERT(T, N, uint) CONVERT(T, N, long) CONVERT(T, N, ulong) \
    BUILTIN T##N min(T##N x, T##N y) EACH(T, N, min(x[i], y[i])) \
    BUILTIN T##N max(T##N x, T##N y) EACH(T, N, max(x[i], y[i])) \
    VECTOR_MEMORY(T, N, generic) VECTOR_MEMORY(T, N, global) VECTOR_MEMORY(T, N, local)
#define VECTORS(T, U, bits) VECTOR(T, 2) VECTOR(T, 3) VECTOR(T, 4) VECTOR(T, 8) VECTOR(T, 16)
NARROW(VECTORS)
WIDE(VECTORS)

#define REPLACE(T, formula) { const T old = *(T *)word; *(T *)word = formula; return old; }
#define ATOMIC(T, old_name, name, formula) \
    BUILTIN T atomic_##old_name(volatile global T *word, T x) REPLACE(T, formula) \
    BUILTIN T atomic_##old_name(volatile local T *word, T x) REPLACE(T, formula) \
    BUILTIN T atomic_##name(volatile atomic_##T *word, T x) REPLACE(T, formula) \
    BUILTIN T atomic_##name##_explicit(volatile atomic_##T *word, T x, memory_order order, memory_scope scope) \
        REPLACE(T, formula)
#define OLD_ATOMICS(T, space) \
    BUILTIN T atomic_inc(volatile space T *word) REPLACE(T, old + 1ul) \
    BUILTIN T atomic_dec(volatile space T *word) REPLACE(T, old - 1ul) \
    BUILTIN T atom_add(volatile space T *word, T x) REPLACE(T, (ulong)old + x) \
    BUILTIN T atomic_cmpxchg(volatile space T *word, T expected, T x) REPLACE(T, old == expected ? x : old)
#define EXCHANGE(T, name, ...) \
    BUILTIN bool atomic_compare_exchange_##name(volatile atomic_##T *word, T *expected, T x, ##__VA_ARGS__) { \
        const bool is_equal = *(T *)word == *expected; \
        if (is_equal) *(T *)word = x; else *expected = *(T *)word; \
        return is_equal; \
    }
#define ATOMICS(T, U, bits) \
    ATOMIC(T, add, fetch_add, (U)old + x) ATOMIC(T, sub, fetch_sub, (U)old - x) ATOMIC(T, xchg, exchange, x) \
    ATOMIC(T, min, fetch_min, min(old, x)) ATOMIC(T, max, fetch_max, max(old, x)) \
    ATOMIC(T, and, fetch_and, old & x) ATOMIC(T, or, fetch_or, old | x) ATOMIC(T, xor, fetch_xor, old ^ x) \
    OLD_ATOMICS(T, global) OLD_ATOMICS(T, local) EXCHANGE(T, weak) EXCHANGE(T, strong) \
    EXCHANGE(T, strong_explicit, memory_order success, memory_order failure, memory_scope scope) \
    BUILTIN T atomic_load(volatile atomic_##T *word) { return *(T *)word; } \
    BUILTIN T atomic_load_explicit(volatile atomic_##T *word, memory_order order, memory_scope scope) { \
        return *(T *)word; \
    }
WIDE(ATOMICS)

#define FOLD(T, prefix, scope, name, fold, identity) \
    BUILTIN T prefix##_reduce_##name(T x) { return oracleMeet(scope, FormReduce, fold, x, identity); } \
    BUILTIN T prefix##_scan_inclusive_##name(T x) { return oracleMeet(scope, FormInclusive, fold, x, identity); } \
    BUILTIN T prefix##_scan_exclusive_##name(T x) { return oracleMeet(scope, FormExclusive, fold, x, identity); }
#define FOLDS(T, bits, prefix, scope) \
    FOLD(T, prefix, scope, add, FoldAdd, 0) FOLD(T, prefix, scope, or, FoldOr, 0) \
    FOLD(T, prefix, scope, xor, FoldXor, 0) \
    FOLD(T, prefix, scope, min, IS_SIGNED(T) ? FoldSignedMin : FoldMin, MOST(T, bits)) \
    FOLD(T, prefix, scope, max, IS_SIGNED(T) ? FoldSignedMax : FoldMax, LEAST(T, bits))
#define PICK(scope, source) { return oracleMeet(scope, FormPick, FoldAdd, x, source); }
#define COLLECTIVES(T, U, bits) \
    FOLDS(T, bits, work_group, ScopeGroup) \
    FOLDS(T, bits, sub_group, ScopeSubGroup) \
    FOLDS(T, bits, sub_group_non_uniform, ScopeActiveLanes) \
    BUILTIN T work_group_broadcast(T x, size_t column) PICK(ScopeGroup, column) \
    BUILTIN T work_group_broadcast(T x, size_t column, size_t row) PICK(ScopeGroup, row * get_local_size(0) + column) \
    BUILTIN T sub_group_broadcast(T x, uint lane) PICK(ScopeSubGroup, lane) \
    BUILTIN T sub_group_shuffle(T x, uint lane) PICK(ScopeSubGroup, lane) \
    BUILTIN T sub_group_shuffle_xor(T x, uint mask) PICK(ScopeSubGroup, get_sub_group_local_id() ^ mask) \
    BUILTIN T sub_group_shuffle_up(T x, uint by) PICK(ScopeSubGroup, get_sub_group_local_id() - by) \
    BUILTIN T sub_group_shuffle_down(T x, uint by) PICK(ScopeSubGroup, get_sub_group_local_id() + by) \
    BUILTIN T sub_group_broadcast_first(T x) { return oracleMeet(ScopeActiveLanes, FormFirst, FoldAdd, x, 0); }
WIDE(COLLECTIVES)

#define VOTES(prefix) \
    BUILTIN int prefix##_any(int x) { return prefix##_reduce_or(x) != 0; } \
    BUILTIN int prefix##_all(int x) { return !prefix##_any(!x); }
VOTES(work_group)
VOTES(sub_group)
VOTES(sub_group_non_uniform)

BUILTIN int sub_group_elect(void) { return sub_group_non_uniform_scan_exclusive_add(1) == 0; }
BUILTIN uint4 sub_group_ballot(int x) {
    return (uint4)(sub_group_non_uniform_reduce_or((uint)(x != 0) << get_sub_group_local_id()), 0, 0, 0);
}

BUILTIN void barrier(cl_mem_fence_flags flags) { work_group_reduce_add(0); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { barrier(flags); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { barrier(flags); }
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { sub_group_reduce_add(0); }
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { sub_group_barrier(flags); }
