// Function pointers, as Intel's OpenCL C has them.

global char *__builtin_IB_get_function_pointer(constant char *name);
void __builtin_IB_call_function_pointer(global char *function, char *argument);

void twice(char *value) { *(int *)value *= 2; }
void negated(char *value) { *(int *)value *= -1; }

kernel void call_by_name(global int *out) {
    int value = get_global_id(0);
    global char *function =
        value % 3 == 0 ? __builtin_IB_get_function_pointer("twice") : __builtin_IB_get_function_pointer("negated");
    __builtin_IB_call_function_pointer(function, (char *)&value);
    out[get_global_id(0)] = value;
}
