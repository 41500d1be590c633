#include "queue/allocation_faults.h"

#include <atomic>
#include <climits>
#include <new>
#include <utility>

namespace nadir::backend::fake {
namespace {

thread_local bool allocationsMayFail = false;
std::atomic<long> allocationsLeft{LONG_MAX};

} // namespace

AllocationScope::AllocationScope(bool mayFail) : before_(std::exchange(allocationsMayFail, mayFail)) {}

AllocationScope::~AllocationScope() {
    allocationsMayFail = before_;
}

void failAllocationAfter(long count) {
    allocationsLeft = count;
}

bool stopFailingAllocations() {
    return allocationsLeft.exchange(LONG_MAX) < 0;
}

// The linker's --wrap sends this program's calls of operator new here.
void *realNew(std::size_t size) asm("__real__Znwm");
void *wrappedNew(std::size_t size) asm("__wrap__Znwm");

void *wrappedNew(std::size_t size) {
    if (allocationsMayFail && allocationsLeft.fetch_sub(1, std::memory_order_relaxed) == 0)
        throw std::bad_alloc();
    return realNew(size);
}

} // namespace nadir::backend::fake
