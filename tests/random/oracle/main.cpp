// Prints what the launches on its standard input must leave in their buffers, as the runner does for a
// device.
//
// The kernels are in a shared library that g++ has made. Each runs in two orders, and the results must agree.
// With a second library, which holds the same kernels from another compiler, it prints that one's results
// instead.

#include "launch.h"
#include "scheduler.h"
#include "services.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <system_error>

namespace {

constexpr unsigned secondsPerKernel = 5;

/// Memory between two inaccessible ranges.
class GuardedMapping {
public:
    static constexpr size_t bytes = size_t{1} << 20;

    GuardedMapping() : reserved_(mmap(nullptr, 3 * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
        if (reserved_ == MAP_FAILED || mprotect(start(), bytes, PROT_READ | PROT_WRITE) != 0)
            throw std::system_error(errno, std::generic_category(), "cannot map a buffer");
    }
    GuardedMapping(const GuardedMapping &) = delete;
    GuardedMapping &operator=(const GuardedMapping &) = delete;
    ~GuardedMapping() { munmap(reserved_, 3 * bytes); }

    uint8_t *start() const { return static_cast<uint8_t *>(reserved_) + bytes; }

private:
    void *reserved_;
};

class Library {
public:
    explicit Library(const char *path) : handle_(dlopen(path, RTLD_NOW), dlclose) {
        if (handle_ == nullptr)
            throw std::runtime_error(dlerror());
    }

    std::vector<BufferImage> run(const Launch &launch, Schedule schedule, Meetings &meetings) const {
        // A kernel without a local argument ignores the last.
        using Kernel = void(void *, void *, void *, void *, uint32_t, uint32_t, void *);
        auto *kernel = reinterpret_cast<Kernel *>(dlsym(handle_.get(), launch.name.c_str()));
        if (kernel == nullptr)
            throw std::runtime_error("there is no kernel " + launch.name);
        std::vector<BufferImage> images = initialBuffers(launch);
        const auto placeOf = [&](size_t index) {
            return buffers_[index].start() + images[index].offsetIn(GuardedMapping::bytes);
        };
        const auto argument = [&](size_t index) { return placeOf(index) + images[index].start; };
        for (size_t index = 0; index < images.size(); ++index)
            std::ranges::copy(images[index].bytes, placeOf(index));
        uint8_t *local = local_.start() + GuardedMapping::bytes - launch.localBytes;
        const auto runItem = [&] {
            oracleDeclareLocal(local, launch.localBytes);
            kernel(argument(0), argument(1), argument(2), argument(3), launch.a, launch.b, local);
        };
        runLaunch(launch, runItem, schedule, meetings);
        for (size_t index = 0; index < images.size(); ++index)
            std::copy_n(placeOf(index), images[index].bytes.size(), images[index].bytes.begin());
        return images;
    }

private:
    std::unique_ptr<void, int (*)(void *)> handle_;
    std::array<GuardedMapping, Launch::bufferCount> buffers_;
    GuardedMapping local_;
};

} // namespace

int main(int count, char **values) try {
    if (count != 2 && count != 3) {
        std::cerr << "usage: random_kernel_oracle LIBRARY [OTHER-LIBRARY] < LAUNCHES\n";
        return 2;
    }
    const Library reference(values[1]);
    for (Launch launch; std::cin >> launch;) {
        alarm(secondsPerKernel);
        Meetings meetings;
        const auto reversed = reference.run(launch, {.isReversed = true}, meetings);
        const auto images = reference.run(launch, {}, meetings);
        if (!std::ranges::equal(images, reversed, {}, &BufferImage::bytes, &BufferImage::bytes))
            throw std::runtime_error("the results depend on the order of the work-items, or on unset memory");
        printResult(count == 2 ? images
                               : Library(values[2]).run(launch, {.replaysMeetings = true}, meetings));
    }
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
