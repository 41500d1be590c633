#include "reference_kernels.h"

#include <algorithm>
#include <barrier>
#include <thread>
#include <vector>

namespace {

struct WorkItem {
    ReferenceKernel::Size groupSize, groupCount, localId, groupId;
    std::barrier<> *meeting;
};
thread_local WorkItem self;

// OpenCL C's names.
// NOLINTBEGIN(readability-identifier-naming,misc-unused-using-decls)
using uchar = uint8_t;
using uint = uint32_t;
using ulong = uint64_t;
using std::clamp, std::max, std::min;

size_t get_local_size(int d) {
    return self.groupSize[d];
}
size_t get_local_id(int d) {
    return self.localId[d];
}
size_t get_group_id(int d) {
    return self.groupId[d];
}
size_t get_global_size(int d) {
    return get_local_size(d) * self.groupCount[d];
}
size_t get_global_id(int d) {
    return get_group_id(d) * get_local_size(d) + get_local_id(d);
}
size_t get_local_linear_id() {
    return get_local_id(1) * get_local_size(0) + get_local_id(0);
}
size_t get_global_linear_id() {
    return get_global_id(1) * get_global_size(0) + get_global_id(0);
}
#define barrier(flags) self.meeting->arrive_and_wait()
#define kernel
#define global
#define local static
// NOLINTEND(readability-identifier-naming,misc-unused-using-decls)

#include <random.cl>
#undef barrier
#undef kernel
#undef global
#undef local

#define DESCRIBE(name) {#name, name},
constexpr auto all = std::to_array<ReferenceKernel>({RANDOM_KERNELS(DESCRIBE)});

} // namespace

void ReferenceKernel::run(Size groupSize, Size groupCount, uint32_t *out, const uint32_t *in, uint32_t a,
                          uint32_t b) const {
    const uint32_t items = groupSize[0] * groupSize[1];
    std::barrier meeting(items);
    std::vector<std::jthread> threads;
    threads.reserve(items);
    for (uint32_t item = 0; item < items; ++item) {
        threads.emplace_back([&, item] {
            for (uint32_t group = 0; group < groupCount[0] * groupCount[1]; ++group) {
                self = {groupSize,
                        groupCount,
                        {item % groupSize[0], item / groupSize[0]},
                        {group % groupCount[0], group / groupCount[0]},
                        &meeting};
                function(out, in, a, b);
                meeting.arrive_and_wait();
            }
        });
    }
}

std::span<const ReferenceKernel> referenceKernels() {
    return all;
}
