// Arithmetic and math functions.

kernel void gamma_curve(global float *out, global const float *in, float exponent) {
    size_t i = get_global_id(0);
    out[i] = pow(in[i], exponent);
}

kernel void cross_entropy(global float *out, global const float *p, global const float *q) {
    size_t i = get_global_id(0);
    out[i] = -p[i] * log(q[i] + 1e-6f) - (1 - p[i]) * log(1 - q[i] + 1e-6f);
}

kernel void gelu(global float *out, global const float *in) {
    size_t i = get_global_id(0);
    float x = 8 * in[i] - 4;
    out[i] = 0.5f * x * (1 + tanh(0.7978846f * (x + 0.044715f * x * x * x)));
}

kernel void log_normal(global double *out, global const double *u, global const double *v) {
    size_t i = get_global_id(0);
    out[i] = exp(0.25 * sqrt(-2 * log(1 - u[i])) * cos(2 * M_PI * v[i]));
}

// One pass of a Stockham transform.
kernel void fft_pass(global float2 *out, global const float2 *in, int span) {
    int i = get_global_id(0), k = i & (span - 1);
    float2 a = in[i], b = in[i + get_global_size(0)];
    float angle = -M_PI_F * k / span, c = cos(angle), s = sin(angle);
    b = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
    out[2 * i - k] = a + b;
    out[2 * i - k + span] = a - b;
}

kernel void counter_random(global uint *out, int key) {
    uint left = get_global_id(0), right = 0;
    for (int round = 0; round < 10; round++) {
        uint high = mul_hi(left, 0xd256d193u);
        uint low = left * 0xd256d193u;
        left = high ^ right ^ (key + round * 0x9e3779b9u);
        right = low;
    }
    out[get_global_id(0)] = left;
}

kernel void collatz(global int *out) {
    int steps = 0;
    for (ulong n = get_global_id(0) + 1; n != 1; steps++)
        n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    out[get_global_id(0)] = steps;
}

// Against a word of 16 letters.
kernel void edit_distance(global int *out, global const uchar *words, global const uchar *wanted, int length) {
    int i = get_global_id(0), row[33];
    for (int k = 0; k <= length; k++)
        row[k] = k;
    for (int j = 0; j < 16; j++) {
        int diagonal = row[0]++;
        for (int k = 1; k <= length; k++) {
            int above = row[k];
            row[k] = min(min(above, row[k - 1]) + 1, diagonal + (words[i * length + k - 1] != wanted[j]));
            diagonal = above;
        }
    }
    out[i] = row[length];
}
