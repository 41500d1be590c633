// RUN: %bitcode | %translate > %t
// RUN: %compiler avx512 --print-ir 64 < %t 2>&1 | %check --check-prefixes=CHECK,PLAIN
// RUN: %compiler avx512 --print-ir 64 --no-gathers < %t 2>&1 | %check --check-prefixes=CHECK,EACH

// CHECK-LABEL: kernel "column"
// CHECK-NOT: call void @llvm.masked.scatter
// CHECK-COUNT-16: store i32
kernel void column(global int *out, ulong pitch) { out[get_global_id(0) * pitch] = get_global_id(0); }

// CHECK-LABEL: kernel "some_places"
// PLAIN: call void @llvm.masked.scatter
// EACH-NOT: call void @llvm.masked.scatter
// EACH: @llvm.ctlz.i16
// EACH-COUNT-16: store i32
kernel void some_places(global int *out, global const int *places) {
    int place = places[get_global_id(0)];
    if (place >= 0)
        out[place] = get_global_id(0);
}
