// The long check of the math functions, on the first device: every float for the functions of one argument,
// and random arguments of each type for all functions.

#include "functions.h"

#include <getopt.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <charconv>
#include <chrono>
#include <cmath>
#include <future>
#include <thread>

namespace math {
namespace {

struct Settings {
    uint32_t every = 1;
    uint32_t samples = 20'000;
    uint32_t threads = std::max(1U, std::thread::hardware_concurrency());
    std::string flags;
    std::vector<std::string> names;
};

struct Worst {
    double ulps = 0;
    Arguments arguments;
    Real result = 0;

    void take(const Worst &other) {
        if (other.ulps > ulps)
            *this = other;
    }
};

/// Runs `work` on each thread, and returns the worst of their findings.
Worst onThreads(const Settings &settings, const std::function<Worst()> &work) {
    std::vector<std::future<Worst>> futures(settings.threads);
    for (auto &future : futures)
        future = std::async(std::launch::async, work);
    Worst worst;
    for (auto &future : futures)
        worst.take(future.get());
    return worst;
}

/// Finds the worst result among floats whose bits rise in equal steps.
///
/// Each result meets the cheapest reference that shows it to be no worse than one already seen. Where a
/// parabola through three of the C library's values also meets two more, it stands for a whole run of
/// neighbours. Other results are compared with the C library's own value. MPFR judges a result that then
/// seems to be near the limit or beyond it, so no other reference can fail the check.
class FloatJudge {
public:
    static constexpr int runLength = 256;

    FloatJudge(const Function &function, const Accuracy &accuracy, uint32_t step)
        : function_(function), accuracy_(accuracy), step_(step) {}

    void judgeRun(uint32_t first, const float *results) {
        // Zeros, infinities and small integers, whose results are prescribed, each start a run.
        const int count = judgeByParabola(first, results) ? 1 : runLength;
        for (int i = 0; i < count; ++i)
            judge(argument(first, i), results[i]);
    }

    const Worst &worst() const { return worst_; }

private:
    /// In ulps: how far a parabola may be from the C library, and how near the limit MPFR takes over.
    static constexpr double doubt = 0.005;

    float argument(uint32_t first, int index) const { return std::bit_cast<float>(first + index * step_); }

    double ulpOf(double x) const {
        const double scale = std::clamp(std::max(fabs(x), function_.leastScale), 0x1p-126, 0x1p127);
        return std::bit_cast<double>(std::bit_cast<uint64_t>(scale) & 0x7ff0'0000'0000'0000) * 0x1p-23;
    }

    /// An error up to this is of no interest.
    double harmlessUlps() const { return std::max(0.5, worst_.ulps) - 2 * doubt; }

    /// Judges the run, unless no parabola fits it.
    bool judgeByParabola(uint32_t first, const float *results) {
        // Some are odd, so that a function that alternates does not look constant.
        constexpr std::array places{0, 128, runLength - 1, 61, 194};
        std::array<double, places.size()> values{};
        std::ranges::transform(places, values.begin(),
                               [&](int i) { return function_.quick(argument(first, i)); });
        const auto all = [&](auto predicate) { return std::ranges::all_of(values, predicate); };
        const auto everyResult = [&](auto predicate) {
            int count = 0;
            for (int i = 0; i < runLength; ++i)
                count += predicate(i) ? 1 : 0;
            return count == runLength;
        };
        const double start = values[0];
        if (all([](double x) { return std::isnan(x); }))
            return everyResult([&](int i) { return std::isnan(results[i]); });
        if (!all([&](double x) { return std::signbit(x) == std::signbit(start); }))
            return false;
        if (all([](double x) { return fabs(x) < 0x1p-151; }) ||
            all([](double x) { return fabs(x) > 0x1p129; })) {
            const auto limit = std::bit_cast<uint32_t>(static_cast<float>(start));
            return everyResult([&](int i) { return std::bit_cast<uint32_t>(results[i]) == limit; });
        }

        const double slope = (values[1] - start) / places[1];
        const double bend = ((values[2] - start) / places[2] - slope) / (places[2] - places[1]);
        const auto parabola = [&](int i) { return start + i * (slope + (i - places[1]) * bend); };
        const double ulp = ulpOf(fabs(std::ranges::min(values, {}, [](double x) { return fabs(x); })));
        if (!(fabs(parabola(places[3]) - values[3]) + fabs(parabola(places[4]) - values[4]) <= doubt * ulp))
            return false;
        // Results that are a little too far from the parabola get their own look.
        const double tolerance = harmlessUlps() * ulp;
        for (int i = 0; i < runLength; ++i)
            if (!(fabs(results[i] - parabola(i)) <= tolerance) || results[i] == 0)
                judge(argument(first, i), results[i]);
        return true;
    }

    void judge(float x, float result) {
        const double value = function_.quick(x);
        const bool isNearest =
            std::bit_cast<uint32_t>(static_cast<float>(value)) == std::bit_cast<uint32_t>(result);
        if (isNearest || (std::isnan(value) && std::isnan(result)))
            return;
        const bool isOrdinary = x != 0 && std::isfinite(x) && value != 0 && result != 0;
        if (isOrdinary && fabs(result - value) <= harmlessUlps() * ulpOf(value))
            return;
        double ulps = accuracy_.errorOf({x}, result, value);
        if (ulps > accuracy_.limit() - doubt && ulps > worst_.ulps)
            ulps = accuracy_.errorOf({x}, result);
        worst_.take({ulps, {x}, result});
    }

    const Function &function_;
    const Accuracy &accuracy_;
    uint32_t step_;
    Worst worst_;
};

class Check : zello::Session {
public:
    explicit Check(Settings settings) : settings_(std::move(settings)) {
        ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
        CHECK(zeDeviceGetProperties(device, &properties));
        printf("The worst errors on %s, in ulps. A correctly rounded result may count as 0.\n",
               properties.name);
        printf("%-22s %8s %12s %8s %8s %8s %8s\n", "function", "limit", "all floats", "half", "float",
               "double", "seconds");
        for (const Format &format : formats) {
            modules_.push_back(
                createModule("math/functions_" + std::string(format.name), settings_.flags.c_str()));
            samples_.push_back(makeArguments(format, settings_.samples));
        }
    }

    /// Prints a row, and returns whether the function keeps to its limits.
    bool run(const Function &function) {
        const auto start = std::chrono::steady_clock::now();
        std::string failures;
        const auto report = [&](int width, const Accuracy &accuracy, const std::optional<Worst> &worst) {
            if (worst)
                printf(" %*.2f", width, worst->ulps);
            else
                printf(" %*s", width, "-");
            if (worst && worst->ulps > accuracy.limit())
                failures += "  FAILED: " + accuracy.describe(worst->arguments, worst->result) + "\n";
        };
        const Accuracy ofFloats(device, function, floatFormat);
        printf("%-22s %8g", function.name, ofFloats.limit());
        report(12, ofFloats,
               function.quick != nullptr ? std::optional(sweep(function, ofFloats)) : std::nullopt);
        for (size_t type = 0; type < formats.size(); ++type) {
            const Accuracy accuracy(device, function, formats[type]);
            report(8, accuracy,
                   function.existsFor(formats[type]) ? std::optional(sample(function, type, accuracy))
                                                     : std::nullopt);
        }
        printf(" %8.1f\n%s", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
               failures.c_str());
        fflush(stdout);
        return failures.empty();
    }

private:
    Worst sweep(const Function &function, const Accuracy &accuracy) {
        // The host's batches stay in its caches. A GPU's make up for the cost of a launch and a copy.
        const uint32_t batchSize = isHost(device) ? 1 << 18 : 1 << 20;
        std::atomic<uint64_t> next = 0;
        ze_module_handle_t module = modules_[1];
        return onThreads(settings_, [&] {
            const auto list = createImmediateList(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
            const auto in = allocate<float>(ZE_MEMORY_TYPE_DEVICE, batchSize);
            const auto out = allocate<float>(ZE_MEMORY_TYPE_DEVICE, batchSize);
            const auto results = allocate<float>(ZE_MEMORY_TYPE_HOST, batchSize);
            const auto countUp = zello::createKernel(module, "count_up", in.get(), 0U, settings_.every);
            const auto kernel =
                createKernel(module, function, out.get(), in.get(), in.get(), in.get(), in.get());
            const ze_group_count_t countGroups = zello::divideIntoGroups(countUp, batchSize);
            const ze_group_count_t groups = zello::divideIntoGroups(kernel, batchSize);
            FloatJudge judge(function, accuracy, settings_.every);
            for (uint64_t start = 0;
                 (start = next.fetch_add(uint64_t{batchSize} * settings_.every)) <= UINT32_MAX;) {
                const auto first = static_cast<uint32_t>(start);
                CHECK(zeKernelSetArgumentValue(countUp, 1, sizeof(first), &first));
                CHECK(zeCommandListAppendLaunchKernel(list, countUp, &countGroups, nullptr, 0, nullptr));
                CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
                CHECK(zeCommandListAppendMemoryCopy(list, results.get(), out.get(), batchSize * sizeof(float),
                                                    nullptr, 0, nullptr));
                for (uint32_t i = 0; i < batchSize && !std::isinf(judge.worst().ulps);
                     i += FloatJudge::runLength)
                    judge.judgeRun(first + i * settings_.every, &results[i]);
            }
            return judge.worst();
        });
    }

    Worst sample(const Function &function, size_t type, const Accuracy &accuracy) {
        std::vector<Arguments> &arguments = samples_[type];
        const std::vector<Real> results = evaluate(*this, modules_[type], function, formats[type], arguments);
        std::atomic<size_t> next = 0;
        return onThreads(settings_, [&] {
            Worst worst;
            for (size_t i = next++; i < results.size(); i = next++)
                worst.take({accuracy.errorOf(arguments[i], results[i]), arguments[i], results[i]});
            return worst;
        });
    }

    Settings settings_;
    /// One for each of `formats`.
    std::vector<zello::Owned<ze_module_handle_t>> modules_;
    std::vector<std::vector<Arguments>> samples_;
};

bool readCount(std::string_view text, uint32_t &count) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
    return error == std::errc() && end == text.end() && count != 0;
}

std::optional<Settings> readSettings(int count, char **values) {
    constexpr std::array<option, 5> options{{{"every", required_argument, nullptr, 'e'},
                                             {"samples", required_argument, nullptr, 's'},
                                             {"threads", required_argument, nullptr, 't'},
                                             {"flags", required_argument, nullptr, 'f'}}};
    Settings settings;
    for (int letter = 0; (letter = getopt_long(count, values, "", options.data(), nullptr)) != -1;) {
        uint32_t &number = letter == 'e'   ? settings.every
                           : letter == 's' ? settings.samples
                                           : settings.threads;
        if (letter == 'f')
            settings.flags = optarg;
        else if (letter == '?' || !readCount(optarg, number))
            return std::nullopt;
    }
    settings.names.assign(values + optind, values + count);
    return settings;
}

bool runAll(const Settings &settings) {
    std::vector<const Function *> chosen;
    for (const std::string &name : settings.names) {
        const auto found = std::ranges::find(functions(), name, &Function::name);
        zello::require(found != functions().end(), "the name of a function, not " + name);
        chosen.push_back(&*found);
    }
    if (chosen.empty())
        for (const Function &function : functions())
            chosen.push_back(&function);
    Check check(settings);
    const auto failures =
        std::ranges::count_if(chosen, [&](const Function *function) { return !check.run(*function); });
    printf("%td of %zu functions failed.\n", failures, chosen.size());
    return failures == 0;
}

} // namespace
} // namespace math

int main(int count, char **values) try {
    const auto settings = math::readSettings(count, values);
    if (settings)
        return math::runAll(*settings) ? 0 : 1;
    std::cerr
        << "usage: check_math [--every N] [--samples N] [--threads N] [--flags BUILD-FLAGS] [FUNCTION...]\n";
    return 2;
} catch (const std::exception &error) {
    std::cerr << "check_math: " << error.what() << '\n';
    return 1;
}
