// Plain SYCL: prints Intel's device descriptors, then integrates pi with a share on each sub-device.
// scripts/sycl-demo builds and runs it.

#include <sycl/sycl.hpp>

#include <cmath>
#include <cstdio>
#include <iostream>
#include <numbers>

namespace {

namespace intel = sycl::ext::intel::info::device;

template <class Descriptor>
void print(const sycl::device &device, sycl::aspect aspect, const char *label) {
    std::cout << "  " << label << ": ";
    if (device.has(aspect))
        std::cout << device.get_info<Descriptor>() << '\n';
    else
        std::cout << "none\n";
}

void describe(const sycl::device &device) {
    using enum sycl::aspect;
    std::cout << device.get_info<sycl::info::device::name>() << '\n';
    print<intel::pci_address>(device, ext_intel_pci_address, "PCI address");
    print<intel::gpu_eu_count>(device, ext_intel_gpu_eu_count, "EUs");
    print<intel::gpu_eu_simd_width>(device, ext_intel_gpu_eu_simd_width, "SIMD width");
    print<intel::gpu_slices>(device, ext_intel_gpu_slices, "Slices");
    print<intel::gpu_subslices_per_slice>(device, ext_intel_gpu_subslices_per_slice, "Sub-slices in a slice");
    print<intel::gpu_eu_count_per_subslice>(device, ext_intel_gpu_eu_count_per_subslice,
                                            "EUs in a sub-slice");
    print<intel::gpu_hw_threads_per_eu>(device, ext_intel_gpu_hw_threads_per_eu, "Threads in an EU");
    print<intel::free_memory>(device, ext_intel_free_memory, "Free bytes");
}

std::vector<sycl::device> partsOf(const sycl::device &device) {
    using namespace sycl::info;
    if (device.get_info<device::partition_max_sub_devices>() < 2)
        return {device};
    return device.create_sub_devices<partition_property::partition_by_affinity_domain>(
        partition_affinity_domain::next_partitionable);
}

double integrate(const std::vector<sycl::device> &parts) {
    constexpr size_t share = size_t{1} << 22;
    const double step = 1.0 / static_cast<double>(share * parts.size());
    const sycl::context context(parts);
    std::vector<sycl::queue> queues;
    std::vector<double *> sums;
    for (const sycl::device &part : parts) {
        const size_t first = share * queues.size();
        sycl::queue &queue = queues.emplace_back(context, part);
        double *sum = sums.emplace_back(sycl::malloc_shared<double>(1, queue));
        *sum = 0;
        queue.parallel_for(sycl::range(share), sycl::reduction(sum, std::plus()),
                           [=](sycl::id<1> i, auto &total) {
                               const double x = (static_cast<double>(first + i[0]) + 0.5) * step;
                               total += 4 * step / (1 + x * x);
                           });
    }
    double pi = 0;
    for (size_t i = 0; i < parts.size(); ++i) {
        queues[i].wait_and_throw();
        pi += *sums[i];
        sycl::free(sums[i], context);
    }
    return pi;
}

} // namespace

int main() try {
    const sycl::device device(sycl::gpu_selector_v);
    describe(device);
    const std::vector<sycl::device> parts = partsOf(device);
    const double pi = integrate(parts);
    const bool right = std::abs(pi - std::numbers::pi) < 1e-9;
    std::printf("pi is %.10f; shares: %zu\nsycl_pi: %s\n", pi, parts.size(), right ? "PASSED" : "FAILED");
    return right ? 0 : 1;
} catch (const sycl::exception &error) {
    std::cerr << "sycl_pi: FAILED: " << error.what() << '\n';
    return 1;
}
