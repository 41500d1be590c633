kernel void greet(int number) { printf("number %d\n", number); }

kernel void count(global atomic_int *counter) { atomic_fetch_add(counter, 1); }

// One group, which says that it has started and then runs until the host sets the second word.
kernel void hold(global atomic_int *words) {
    atomic_store_explicit(words, 1, memory_order_release, memory_scope_all_svm_devices);
    while (atomic_load_explicit(words + 1, memory_order_acquire, memory_scope_all_svm_devices) == 0) {}
}

kernel void read_stray(global int *out, ulong address) { *out = *(global int *)address + 1; }
