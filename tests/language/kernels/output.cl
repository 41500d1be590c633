#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void print_types(global int *result, int number, float real) {
    result[0] = printf("%d %5.2f %s %c %#lx %%|%v4hld|%.1v2lf|%hhu\n", number, real, "text", 'c', 1UL << 40,
                       (int4)(1, -2, 3, number), (double2)(0.5, real), (uchar)number);
}

kernel void print_odd_ids(void) {
    if (get_global_id(0) % 2 == 1)
        printf("item %d\n", (int)get_global_id(0));
}

kernel void print_wrongly(global int *result) {
#pragma clang diagnostic ignored "-Wformat"
    result[0] = printf("%s and %d\n", result[0]);
}

// What SYCL's assert() calls.
void __devicelib_assert_fail(constant char *expression, constant char *file, int line, constant char *function,
                             ulong x, ulong y, ulong z, ulong localX, ulong localY, ulong localZ);

kernel void assert_not(ulong id) {
    if (get_global_id(0) == id)
        __devicelib_assert_fail("i != id", "source.cpp", 12, "check", id, 0, 0, get_local_id(0), 0, 0);
}

kernel void print_doubles(double third) {
    printf("%.10f %g %.1v2lf\n", third, 1e300, (double2)(16777217, -third));
}
