// What IP sampling at 1 kHz costs each kernel of the suite, in turns with and without it.

#include "runtime.h"
#include "zello_profiler.h"

#include <fmt/format.h>

#include <cmath>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// The mean, as a median would hide the launches that a sample interrupts.
double secondsPerLaunch(suite::Job &job) {
    job.run(1);
    const auto start = Clock::now();
    unsigned launches = 0;
    for (; Clock::now() < start + 50ms; ++launches)
        job.run(1);
    return std::chrono::duration<double>(Clock::now() - start).count() / launches;
}

void compare() {
    constexpr int turns = 41;
    const auto runtime = suite::openRuntime();
    const zello::Session session;
    CHECK(zetDeviceEnableMetricsExp(session.device));
    const auto group = zello::findGroup(session.device, std::mem_fn(&zello::MetricGroup::samplesAddresses));
    if (!group)
        throw std::runtime_error("the device samples no addresses");
    double logarithms = 0;
    for (const suite::Kernel &kernel : suite::kernels()) {
        const auto job = runtime->load(kernel.name, kernel.make(suite::Size::Full));
        long double samples = 0;
        const auto whileSampling = [&] {
            zello::Streamer streamer(session, *group, 1ms);
            const double seconds = secondsPerLaunch(*job);
            for (const zello::Rows &rows : group->calculate(streamer.read()))
                samples += zello::sumOf(rows, "Active");
            return seconds;
        };
        std::vector<double> ratios;
        for (int turn = 0; turn < turns; ++turn) {
            const double before = turn % 2 == 0 ? secondsPerLaunch(*job) : 0;
            const double sampled = whileSampling();
            ratios.push_back(sampled / (turn % 2 == 0 ? before : secondsPerLaunch(*job)));
        }
        std::ranges::sort(ratios);
        logarithms += std::log(ratios[turns / 2]);
        fmt::print("{:<14} {:+5.1f}%  {:>6.0f} samples\n", kernel.name, 100 * (ratios[turns / 2] - 1),
                   samples);
    }
    fmt::print("{:<14} {:+5.1f}%\n", "geometric mean",
               100 * std::expm1(logarithms / static_cast<double>(suite::kernels().size())));
}

} // namespace

int main() {
    try {
        compare();
        return 0;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        return 1;
    }
}
