// The integer functions. None overflows a signed type, which would let the optimizer assume anything.

// T is an integer type, U its unsigned form, and Wide holds any product of two.
#define WITH_SIGN(T, U, Wide, S, p, least, most)                                                      \
    UNARY(T, S, p##abs, x < 0 ? -(U)x : x)                                                            \
    BINARY(T, S, p##abs_diff, x < y ? (U)y - (U)x : (U)x - (U)y)                                      \
    BINARY(T, S, p##hadd, (x & y) + ((x ^ y) >> 1))                                                   \
    BINARY(T, S, p##rhadd, (x | y) - ((x ^ y) >> 1))                                                  \
    BINARY(T, S, p##max, __builtin_elementwise_max(x, y))                                             \
    BINARY(T, S, p##min, __builtin_elementwise_min(x, y))                                             \
    TERNARY(T, S, p##clamp, nadir_##p##min_##S(nadir_##p##max_##S(x, y), z))                          \
    BINARY(T, S, p##mul_hi, (Wide)x * y >> 8 * sizeof(T))                                             \
    TERNARY(T, S, p##mad_hi, (U)nadir_##p##mul_hi_##S(x, y) + (U)z)                                   \
    T nadir_##p##mad_sat_##S(T x, T y, T z) {                                                         \
        Wide sum = (Wide)x * y + z;                                                                   \
        return sum < least ? least : sum > most ? most : (T)sum;                                      \
    }                                                                                                 \
    /* A scalar that is narrower than int would be promoted, and would saturate as an int. */         \
    BINARY(T, S, p##add_sat, __builtin_elementwise_add_sat((T##2)x, (T##2)y).x)                       \
    BINARY(T, S, p##sub_sat, __builtin_elementwise_sub_sat((T##2)x, (T##2)y).x)

#define INTEGER(T, Wide, bits, NAME)                                                                  \
    WITH_SIGN(T, u##T, Wide, i##bits, s_, NAME##_MIN, NAME##_MAX)                                     \
    WITH_SIGN(u##T, u##T, unsigned Wide, i##bits, u_, 0, U##NAME##_MAX)                               \
    UNARY(u##T, i##bits, clz, __builtin_clzg(x, bits))                                                \
    UNARY(u##T, i##bits, ctz, __builtin_ctzg(x, bits))                                                \
    UNARY(u##T, i##bits, popcount, __builtin_popcountg(x))                                            \
    BINARY(u##T, i##bits, rotate, __builtin_rotateleft##bits(x, y))

INTEGER(char, int, 8, CHAR)
INTEGER(short, int, 16, SHRT)
INTEGER(int, long, 32, INT)
INTEGER(long, __int128, 64, LONG)

// The bits of these results do not depend on the signs.
#define UPSAMPLE(Wide, U, S, p) \
    Wide nadir_##p##upsample_##S(U high, U low) { return (Wide)high << 8 * sizeof(U) | low; }
#define ANY_SIGN(p)                                                                                   \
    UPSAMPLE(ushort, uchar, i8, p) UPSAMPLE(uint, ushort, i16, p) UPSAMPLE(ulong, uint, i32, p)       \
    BINARY(uint, i32, p##mul24, x * y) TERNARY(uint, i32, p##mad24, x * y + z)

ANY_SIGN(s_)
ANY_SIGN(u_)
