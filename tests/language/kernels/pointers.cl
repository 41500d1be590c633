#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable

typedef int (*Function)(int);

int negate(int value);
int add_id(int value) { return value + get_global_id(0); }
static int square(int value) { return value * value; }

kernel void call_each(global int *values, global const long *functions) {
    size_t i = get_global_id(0);
    values[i] = ((Function)functions[i])(values[i]);
}

kernel void take_addresses(global long *functions) {
    functions[0] = (long)square;
    functions[1] = (long)negate;
}
