// Runs the suite on one runtime: checks each kernel's result, then times it.

#include "runtime.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

namespace suite {
namespace {

constexpr const char *usage =
    R"(usage: {} [--table | --least | --check | --small | --first | --list] [--cached | --large] [KERNEL...]
Prints a line for each kernel: its name, a tab, and the median seconds from launch to the end of the wait.
  --table  prints for people instead
  --least  prints the least time instead, which a busy machine disturbs less
  --check  only checks the results
  --small  checks one launch at sizes that suit an emulator, and names each kernel that is right
  --first  prints the seconds from the start of the build to the end of a small launch of every kernel
  --list   names the kernels
  --cached times the sizes of --small, which fit the caches
  --large  takes sizes that fill a GPU, and checks a sample of the results
)";

enum class Mode : uint8_t { Lines, Table, Least, Check, Small, First };

/// For one launch. Runs for about a fifth of a second, after as long to warm up.
double secondsOf(Job &job, unsigned batch, Mode mode) {
    using Clock = std::chrono::steady_clock;
    constexpr size_t fewest = 7;
    std::vector<double> times;
    for (const std::chrono::milliseconds duration :
         {std::chrono::milliseconds(200), std::chrono::milliseconds(200)}) {
        times.clear();
        for (const auto end = Clock::now() + duration; Clock::now() < end || times.size() < fewest;) {
            const auto start = Clock::now();
            job.run(batch);
            times.push_back(std::chrono::duration<double>(Clock::now() - start).count() / batch);
        }
    }
    std::ranges::sort(times);
    return times[mode == Mode::Least ? 0 : times.size() / 2];
}

void report(Mode mode, std::string_view name, bool checked, double seconds) {
    if (mode != Mode::Table)
        fmt::print("{}\t{}\n", name, seconds);
    else
        fmt::print("{:<14} {:>8.2f} {}{}\n", name, seconds * (seconds < 1e-4 ? 1e6 : 1e3),
                   seconds < 1e-4 ? "us" : "ms", checked ? "  right" : "");
    std::fflush(stdout);
}

Results outputOf(Job &job, const Workload &workload) {
    const auto read = [&]<class Output>(Output output) -> Results {
        if constexpr (std::is_same_v<Output, Image>) {
            job.readOutput(output);
            Results results(output.bytes.size());
            std::ranges::transform(output.bytes, results.begin(), [](float byte) { return byte / 255; });
            return results;
        } else if constexpr (std::ranges::range<Output>) {
            job.readOutput(std::as_writable_bytes(std::span(output)));
            return {output.begin(), output.end()};
        } else {
            throw std::logic_error("the first argument is no output");
        }
    };
    return std::visit(read, workload.arguments.front());
}

void run(Runtime &runtime, const Kernel &kernel, Mode mode, Size size) {
    Workload workload = kernel.make(mode == Mode::Small ? Size::Small : size);
    workload.stride = size == Size::Large ? 1021 : 1;
    const auto job = runtime.load(kernel.function, workload);
    job->run(1);
    if (workload.check) {
        if (const std::string fault = workload.check(workload, outputOf(*job, workload)); !fault.empty())
            throw std::runtime_error(fmt::format("{}: {}", kernel.name, fault));
    }
    if (mode == Mode::Small) {
        fmt::print("{:<14} right\n", kernel.name);
        std::fflush(stdout);
    }
    if (mode == Mode::Check || mode == Mode::Small)
        return;
    report(mode, kernel.name, workload.check != nullptr, secondsOf(*job, 1, mode));
    if (!workload.check)
        report(mode, fmt::format("{}_batch", kernel.name), false, secondsOf(*job, 1000, mode));
}

void timeFirstResults(Runtime &runtime, std::span<const Kernel> chosen) {
    std::vector<Workload> workloads;
    for (const Kernel &kernel : chosen)
        workloads.push_back(kernel.make(Size::Small));
    std::vector<std::unique_ptr<Job>> jobs;
    const auto start = std::chrono::steady_clock::now();
    for (size_t i = 0; i < chosen.size(); ++i)
        jobs.emplace_back(runtime.load(chosen[i].function, workloads[i]))->run(1);
    report(Mode::Lines, "first", false,
           std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

int runCommand(std::span<char *> command) {
    Mode mode = Mode::Lines;
    Size size = Size::Full;
    std::vector<Kernel> chosen;
    for (const std::string_view argument : command.subspan(1)) {
        if (argument == "--table" || argument == "--check") {
            mode = argument == "--table" ? Mode::Table : Mode::Check;
        } else if (argument == "--small" || argument == "--first") {
            mode = argument == "--small" ? Mode::Small : Mode::First;
        } else if (argument == "--list") {
            for (const Kernel &kernel : kernels())
                fmt::print("{}\n", kernel.name);
            return 0;
        } else if (argument == "--least") {
            mode = Mode::Least;
        } else if (argument == "--large" || argument == "--cached") {
            size = argument == "--large" ? Size::Large : Size::Small;
        } else if (const auto kernel = std::ranges::find(kernels(), argument, &Kernel::name);
                   kernel != kernels().end()) {
            chosen.push_back(*kernel);
        } else {
            if (argument != "--help")
                fmt::print(stderr, "{:?} is neither an option nor a kernel\n", argument);
            fmt::print(argument == "--help" ? stdout : stderr, usage, command[0]);
            return argument == "--help" ? 0 : 2;
        }
    }
    const auto runtime = openRuntime();
    const std::span<const Kernel> wanted = chosen.empty() ? kernels() : chosen;
    if (mode == Mode::First)
        timeFirstResults(*runtime, wanted);
    else
        for (const Kernel &kernel : wanted)
            run(*runtime, kernel, mode, size);
    return 0;
}

} // namespace
} // namespace suite

int main(int count, char **values) {
    try {
        return suite::runCommand({values, values + count});
    } catch (const std::exception &error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        return 1;
    }
}
