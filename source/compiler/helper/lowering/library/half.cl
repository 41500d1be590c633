// Halves come and go as floats, and use the functions for float. For these few that would be wrong.

float nadir_nan_i16(ushort code) { return nadir_nan_i32(code << 13); }

double nadir_fma_f16(float x, float y, float z) { return (double)x * y + z; }

float nadir_fract_f16(float x, float *whole) {
    float part = nadir_fract_f32(x, whole);
    return part > 0x1.ffcp-1f ? 0x1.ffcp-1f : part;
}

float nadir_nextafter_f16(float x, float y) {
    if (isnan(x) || isnan(y) || x == y)
        return x == y ? y : x + y;
    if (x == 0)
        return copysign(0x1p-24f, y);
    float from = fmin(fabs(x), 0x1p16f);
    bool grows = (x < y) == (x > 0);
    float step = twoToThe_f32(max(nadir_ilogb_f32(grows ? from : 0.9999f * from), -14) - 10);
    return copysign(grows ? from + step : from - step, x);
}
