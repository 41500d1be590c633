// RUN: %bitcode | %translate | %compiler avx512 --print-ir 64 2>&1 | %check
// The black-box test of this shortcut must take it too.
// RUN: %bitcode -include %S/../blackbox/kernels/shortcuts.cl | %translate | %compiler avx512 --print-ir 64 2>&1 \
// RUN:     | %check --check-prefix=BLACKBOX
// BLACKBOX-LABEL: kernel "count"
// BLACKBOX-COUNT-3: call void @nadir.defer_adds
// BLACKBOX-LABEL: kernel "add_then_read"
// BLACKBOX-NOT: @nadir.defer_adds
// BLACKBOX-LABEL: kernel "histogram"

#define RELAXED(place) atomic_fetch_add_explicit((global atomic_uint *)(place), 1, memory_order_relaxed)

// CHECK-LABEL: kernel "histogram"
// CHECK-DAG: @llvm.prefetch
// CHECK-DAG: call void @nadir.defer_adds
kernel void histogram(global uint *bins, global const uint *keys) { RELAXED(bins + keys[get_global_id(0)]); }

// CHECK-LABEL: kernel "without_atomics"
// CHECK-NOT: @llvm.prefetch
kernel void without_atomics(global uint *bins, global const uint *keys) { bins[keys[get_global_id(0)]] = 1; }

// CHECK-LABEL: kernel "result_is_used"
// CHECK-NOT: @nadir.defer_adds
kernel void result_is_used(global uint *bins) { bins[RELAXED(bins)] = 0; }

kernel void ordered(global atomic_uint *bins) { atomic_fetch_add(bins, 1); }

kernel void read_after_barrier(global uint *bins, global uint *out) {
    RELAXED(bins);
    barrier(CLK_GLOBAL_MEM_FENCE);
    *out = *bins;
}

__attribute__((noinline)) void await(global atomic_uint *turn) { while (atomic_load(turn) < get_group_id(0)) {} }
kernel void awaited_in_callee(global uint *turn) {
    await((global atomic_uint *)turn);
    RELAXED(turn);
}
