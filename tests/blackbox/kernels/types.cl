kernel void conversions(global long *out, global const float *in) {
    float x = in[get_global_id(0)];
    global long *mine = out + 6 * get_global_id(0);
    mine[0] = convert_int_sat_rte(x);
    mine[1] = convert_int_sat_rtp(x);
    mine[2] = convert_int_sat_rtn(x);
    mine[3] = convert_uchar_sat(x);
    mine[4] = convert_char_sat(convert_int_sat(x));
    mine[5] = convert_ushort_sat(convert_long_sat(x));
}

kernel void directed_rounding(global float *out, global const long *in) {
    long x = in[get_global_id(0)];
    vstore3((float3)(convert_float_rtn(x), convert_float_rtz(x), convert_float_rtp(x)), get_global_id(0), out);
}

kernel void vectors(global float4 *out, global const float *in) {
    size_t i = get_global_id(0);
    float3 a = vload3(i, in), b = a.zxy + 1;
    float4 mixed = (float4)(cross(a, b), dot(a, b));
    out[i] = select(mixed, -mixed, mixed < 0);
}

kernel void bytes(global uint *out, global const uchar4 *in) {
    size_t i = get_global_id(0);
    out[i] = as_uint(add_sat(in[i].wzyx, (uchar4)(100)));
}

kernel void halves(global float *out, global half *scratch, global const float *in) {
    size_t i = get_global_id(0);
    vstore_half_rtz(in[i], i, scratch);
    out[i] = vload_half(i, scratch);
}

kernel void integers(global uint *out, global const uint *in) {
    uint x = in[get_global_id(0)], y = ~x * 31;
    vstore8((uint8)(clz(x), ctz(x), popcount(x), rotate(x, y), mul_hi(x, y), abs((int)x), hadd(x, y), sub_sat(x, y)),
            get_global_id(0), out);
}

kernel void misaligned(global float *out, global const float *in) {
    size_t i = get_global_id(0);
    *(global float8 *)(out + 9 * i + 1) = *(global const float8 *)(in + 1) + *(global const float8 *)(in + (i * i & 7));
}
