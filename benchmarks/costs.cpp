// What the driver costs apart from its kernels. Each line of output is a name, a tab and a number.

#include "machine_limits.h"
#include "zello_common.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <chrono>
#include <map>

namespace {

constexpr const char *usage = R"(usage: nadir_costs start|memory|kernels|commands|allocations [tenfold]
  start   the seconds and bytes of zeInit
  memory  bytes a second of large copies and fills, and the limits of the machine
  The others give the seconds and bytes that many of those take; with "tenfold", ten times as many.
)";

void print(std::string_view name, double value) {
    fmt::print("{}\t{}\n", name, value);
}

/// Not getrusage's: that starts at the peak of the program that has started this one.
double ownPeakBytes() {
    std::ifstream status("/proc/self/status");
    double kibibytes = 0;
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    status >> kibibytes;
    return 1024 * kibibytes;
}

double compilerPeakBytes() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

/// The bytes include those of the compiler.
void measure(const std::function<void()> &work) {
    const double before = ownPeakBytes() + compilerPeakBytes();
    const auto start = std::chrono::steady_clock::now();
    work();
    print("seconds", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    print("bytes", ownPeakBytes() + compilerPeakBytes() - before);
}

void start(size_t) {
    measure([] { CHECK(zeInit(0)); });
}

void memory(size_t) {
    constexpr size_t bytes = size_t{512} << 20;
    const zello::Session session;
    const auto list = session.createImmediateList(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
    const auto to = session.allocate<char>(ZE_MEMORY_TYPE_SHARED, bytes);
    const auto from = session.allocate<char>(ZE_MEMORY_TYPE_SHARED, bytes);
    const uint32_t pattern = 0x3f010203;
    // The driver has a turn on each side of the loops', as they are two.
    const auto compare = [](const char *name, const std::function<void()> &own,
                            const std::function<double()> &best) {
        const double first = suite::bestSeconds(own);
        print(fmt::format("best {}", name), best());
        print(name, bytes / std::min(first, suite::bestSeconds(own)));
    };
    compare(
        "fill",
        [&] {
            CHECK(zeCommandListAppendMemoryFill(list, from.get(), &pattern, sizeof pattern, bytes, nullptr, 0,
                                                nullptr));
        },
        [&] { return suite::bestFillRate({from.get(), bytes}); });
    compare(
        "copy",
        [&] { CHECK(zeCommandListAppendMemoryCopy(list, to.get(), from.get(), bytes, nullptr, 0, nullptr)); },
        [&] { return suite::bestCopyRate({to.get(), bytes}, {from.get(), bytes}); });
    print("best read", suite::readRate({from.get(), bytes}));
    print("operations", suite::peakOperations());
}

void kernels(size_t factor) {
    const zello::Session session;
    const auto list = session.createImmediateList(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
    const auto values = session.allocate<float>(ZE_MEMORY_TYPE_DEVICE, 64);
    measure([&] {
        const auto module = session.createModule(factor == 1 ? "many" : "many_tenfold");
        for (const char *name :
             zello::enumerate<const char *, ze_module_handle_t>(zeModuleGetKernelNames, module)) {
            const auto kernel = zello::createKernel(module, name, values.get());
            const ze_group_count_t groups = zello::divideIntoGroups(kernel, 64);
            CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
        }
    });
}

void commands(size_t factor) {
    const zello::Session session;
    const auto module = session.createModule("suite");
    const auto kernel = zello::createKernel(module, "empty");
    const auto queue = session.createQueue(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
    const auto recordAndRun = [&](size_t count) {
        auto list = session.createList(zello::Group::Compute);
        const ze_group_count_t groups{1, 1, 1};
        for (size_t i = 0; i < count; ++i)
            CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
        CHECK(zeCommandListClose(list));
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
    };
    recordAndRun(1);
    measure([&] { recordAndRun(100'000 * factor); });
}

void allocations(size_t factor) {
    const zello::Session session;
    measure([&] {
        std::vector<zello::Buffer<char>> live;
        while (live.size() < 20'000 * factor)
            live.push_back(session.allocate<char>(ZE_MEMORY_TYPE_DEVICE, 256));
    });
}

} // namespace

int main(int count, char **values) try {
    const std::map<std::string_view, void (*)(size_t)> subjects{{"start", start},
                                                                {"memory", memory},
                                                                {"kernels", kernels},
                                                                {"commands", commands},
                                                                {"allocations", allocations}};
    const bool tenfold = count == 3 && values[2] == std::string_view("tenfold");
    if ((count != 2 && !tenfold) || !subjects.contains(values[1])) {
        std::fputs(usage, stderr);
        return 2;
    }
    subjects.at(values[1])(tenfold ? 10 : 1);
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
