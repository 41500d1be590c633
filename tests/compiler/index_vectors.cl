// RUN: %bitcode | %translate | %compiler avx2 --print-ir 64 --after=split-index-vectors 2>&1 | %check

// CHECK-LABEL: kernel "coordinates"
// CHECK-NOT: add {{.*}}<2 x i32>
kernel void coordinates(global int *out, global const int *in, int2 shift, int2 size) {
    int2 place = (int2)(get_global_id(0), get_global_id(1)) + shift;
    out[get_global_id(0)] = in[place.y * size.x + place.x] + place.x;
}

// CHECK-LABEL: kernel "data"
// CHECK: add {{.*}}<4 x i32>
kernel void data(global int4 *p) { p[get_global_id(0)] += 1; }
