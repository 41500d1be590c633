// Plain SYCL, and something to profile: heat spreads through a plate. sycl_heat [WIDTH [STEPS]]

#include <sycl/sycl.hpp>

#include <cmath>
#include <cstdio>
#include <string>

class Diffuse;
class TotalHeat;

int main(int count, char **values) try {
    const size_t width = count > 1 ? std::stoul(values[1]) : 1024;
    const size_t steps = count > 2 ? std::stoul(values[2]) : 5000;
    sycl::queue queue(sycl::gpu_selector_v, sycl::property::queue::in_order());
    const size_t cells = width * width;
    float *now = sycl::malloc_device<float>(cells, queue);
    float *next = sycl::malloc_device<float>(cells, queue);
    float *total = sycl::malloc_shared<float>(1, queue);
    queue.fill(now, 1.0F, cells);
    queue.fill(now, 101.0F, width);
    const auto heat = static_cast<float>(cells + 100 * width);

    bool conserved = true;
    for (size_t step = 0; step < steps; ++step) {
        queue.parallel_for<Diffuse>(sycl::nd_range<2>({width, width}, {1, 64}), [=](sycl::nd_item<2> item) {
            const size_t y = item.get_global_id(0);
            const size_t x = item.get_global_id(1);
            const size_t at = y * width + x;
            const float here = now[at];
            const float across = (x > 0 ? now[at - 1] : here) + (x + 1 < width ? now[at + 1] : here);
            const float down = (y > 0 ? now[at - width] : here) + (y + 1 < width ? now[at + width] : here);
            next[at] = here + 0.2F * (across + down - 4 * here);
        });
        std::swap(now, next);
        if (step % 500 != 0)
            continue;
        *total = 0;
        queue.parallel_for<TotalHeat>(sycl::range(cells), sycl::reduction(total, std::plus()),
                                      [=](sycl::id<1> at, auto &sum) { sum += now[at]; });
        queue.wait_and_throw();
        conserved = conserved && std::abs(*total - heat) < heat / 1000;
    }
    queue.wait_and_throw();
    for (float *memory : {now, next, total})
        sycl::free(memory, queue);
    std::printf("%s\nsycl_heat: %s\n", queue.get_device().get_info<sycl::info::device::name>().c_str(),
                conserved ? "PASSED" : "FAILED");
    return conserved ? 0 : 1;
} catch (const std::exception &error) {
    std::fprintf(stderr, "sycl_heat: FAILED: %s\n", error.what());
    return 1;
}
