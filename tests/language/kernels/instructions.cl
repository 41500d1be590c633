static __attribute__((noinline)) int spaces_of(int *pointer) {
    return (to_global(pointer) != 0) + 2 * (to_local(pointer) != 0) + 4 * (to_private(pointer) != 0);
}

kernel void find_spaces(global int *out) {
    local int shared[4];
    int own[4];
    size_t i = get_global_id(0);
    int *pointers[3] = {out + i, shared + i % 4, own + i % 4};
    out[i] = spaces_of(pointers[i % 3]);
}

global int near = 30, far = 400;
int *global chosen[2] = {&far, 0};

// Generic pointers that the compiler knows: in a table, and null.
kernel void follow_constants(global int *out, global int *absent) {
    int *volatile pointer = out[0] != 0 ? (int *)(global int *)0 : (int *)&near;
    out[0] = *pointer + *chosen[0] + (chosen[1] == (int *)absent);
}

__attribute__((overloadable)) ushort __spirv_ConvertFToBF16INTEL(float);
__attribute__((overloadable)) float __spirv_ConvertBF16ToFINTEL(ushort);

kernel void convert_bfloat16(global const float *in, global ushort *narrow, global float *back) {
    size_t i = get_global_id(0);
    narrow[i] = __spirv_ConvertFToBF16INTEL(in[i]);
    back[i] = __spirv_ConvertBF16ToFINTEL(narrow[i]);
}

typedef struct { uint low, high; } Pair;
__attribute__((overloadable)) Pair __spirv_IAddCarry(uint, uint);
__attribute__((overloadable)) Pair __spirv_ISubBorrow(uint, uint);

kernel void integers(global const uint *xs, global const uint *ys, global uint *out) {
    size_t i = get_global_id(0);
    uint x = xs[i], y = ys[i], offset = y % 33, length = (y >> 8) % (33 - offset);
    out += 10 * i;
    *out++ = __spirv_IAddCarry(x, y).high;
    *out++ = __spirv_ISubBorrow(x, y).low;
    *out++ = __spirv_ISubBorrow(x, y).high;
    *out++ = bit_reverse(x);
    *out++ = bitfield_insert(x, y, offset, length);
    *out++ = bitfield_extract_signed(x, offset, length);
    *out++ = bitfield_extract_unsigned(x, offset, length);
    *out++ = dot(as_char4(x), as_char4(y));
    *out++ = dot_4x8packed_su_int(x, y);
    *out++ = dot_acc_sat(as_uchar4(x), as_uchar4(y), 0xfffe0000U);
}

ulong __attribute__((overloadable)) __spirv_ReadClockKHR(int scope);

kernel void read_clock(global ulong *times, volatile global int *counter) {
    const int sub_group = 3;
    times[2 * get_global_id(0)] = __spirv_ReadClockKHR(sub_group);
    for (int i = 0; i < 200; ++i)
        counter[get_global_id(0)] += i;
    times[2 * get_global_id(0) + 1] = __spirv_ReadClockKHR(sub_group);
}
